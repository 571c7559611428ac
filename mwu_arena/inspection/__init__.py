"""What a user's player reads, keeps and draws, and whether its compiled form is true to it.

Start with `profile`, which `reach` fills in from the code and `starting` from a start. `streams`,
`generators` and `reseeding` keep coins private. `trial` compiles plain methods on a made-up game,
and `audit` checks them against Python in play. `describing` turns a value and its code into bytes.
"""
