"""What a study's matches show.

Start with `standings`. `summary` sums up one match, and `verdicts` judges a learner with the
`proofs`. `scores` and `trends` rank the players. `results` is the object that users get, which
prints by `wording`, `overview` and `export`.
"""
