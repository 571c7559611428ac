"""How results leave the program: `text` for the terminal, and `files` for what is written whole.

`replay` has what that command reports.
"""
