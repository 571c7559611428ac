"""Searches that cover every sequence, on a graph of the learner's states.

Start with `searcher`. `target` says what is searched, and holds what is found out about the
learner. `expansion` plays the `moves`, `merging` says which states are one, and `traits` tests the
promises behind that. `longest_path` and `cycles` search the `graph`, and `replay` and `laps` check
what they find on the user's own code.

`claims`, `open_ended`, `budget` (with its `ceilings`) and `ratio_search` (for a `ratio`) each ask
one question. The last two first try whether the loss is `unbounded`.
"""
