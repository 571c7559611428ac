"""Policies as players, and players as policies.

Start with `player`, which `learner` and `adversary` share. `networks` and `modules` hold trained
models, and `trial` looks for state out of reach. `pipeline` is our version of an environment's
wrappers, and `following` checks it against them.
`learner_policy` seats a learner as an environment's agent, and `best_response` trains by turns.
"""
