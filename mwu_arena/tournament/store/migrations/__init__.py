"""All that is done for the folders of earlier releases: format 1 (0.1.0) and format 2.

Start with `formats`, which rewrites the database as it is opened. A player's fingerprint cannot be
rewritten without the player, so it is marked, and `players` deals with it when the player is at
hand. `coins` tells how its old matches were played, and `data_tables` resumes a table of data
as `earlier_tables` reads it.
"""
