"""A folder of results.

Start with `database`, whose `Store` reads and writes the tables in `layout`, with tallies as JSON
`records`. `folder` locks and opens one. `identity` tells whether a player is still the one that was
stored, wherever our classes have moved (`first_homes`). Only `migrations` knows of earlier formats.
"""
