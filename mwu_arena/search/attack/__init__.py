"""The adversary `attack`: methods that look for a learner's weak spot, with no proof.

Start with `planning`, which runs each method on a `target`; `judging` picks among their plans.
`patterns` and `roles` search `segments` with the `evaluator`. `leaks` and `teams` make `schedules`
by `lookahead`. `exhaustive`, `cycles` and `known` borrow from the exact search and the solver.
"""
