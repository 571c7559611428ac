"""The match engine: one declared round, which tournaments, envs, searches and replay cut.

Start with `round`, which lists the phases, and `rules`, which has their kernels. `seating` places
two `seats`, `feedback` says what the learner observes, and `cuts` takes pieces of the round.
`arena` runs a batch of matches, with `measures` beside them; `own_units` is one, for the losses of
`forecasts`. `match` is `play`, and `online` is `Online`.
"""
