"""Policies as players, and players as policies.

Start with `player`, which `learner` and `adversary` share; `networks` reads a trained model.
`learner_policy` seats a learner as an environment's agent, and `best_response` trains by turns.
"""
