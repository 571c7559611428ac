"""The values of games, and the players that reach them.

Start with `solution`, which is `solve`. A `plan` names the states, `size` says what they cost, and
`sweep` fills their `table` backwards, one `stage` at a time, with `simplex` for `losses` and
`partitions` for more than two symbols. `optimal_moves` reads the table for the `players`.
`anytime` sweeps until it finds the fair price of stopping. `certificate` writes a value with both
sides' strategies, whose rows come from `strategies`.

`rank` (the exact regret of an adversary) and `best_mixture` (a comparator) stand alone.
"""
