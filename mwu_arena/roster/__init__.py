"""Finds players by name, and builds them from what users write.

Start with `registry`. `entrants` expands a study's lists and grids, `mixture` is the adversary
`mixed`, and `registration` gives Gymnasium the names of the environments.
"""
