"""The worst cases of learners.

Start with `worst_case`, which is `exploit`. It asks `exact` first and then `attack`. Both give a
`script`, a fixed sequence of rounds, which `witness` presents with its figures.
"""
