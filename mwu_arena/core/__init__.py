"""What a match consists of, what a player is, and the rules for verdicts and proofs.

Start with `game` (the settings), `state` (the fields of a round) and `players` (the two protocols).
`ladder` places a match among the verdicts, and `evidence` says when a result is exact or proved.
"""
