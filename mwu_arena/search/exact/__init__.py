"""Searches that cover every sequence, on a graph of the learner's states.

Start with `searcher`. `expansion` plays the edges, `merging` says which states are one, and
`longest_path` and `cycles` search the `graph`. `claims`, `budget`, `open_ended` and `ratio` each
ask it one question.
"""
