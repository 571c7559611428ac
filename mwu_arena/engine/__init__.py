"""The match engine: one declared round, which tournaments, envs, searches and replay cut.

Start with `round`, which lists the phases, and `rules`, which has their kernels. `arena` runs a
batch of matches between two `seats`. `match` is `play`, and `online` is `Online`.
"""
