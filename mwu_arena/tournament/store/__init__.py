"""A folder of results.

Start with `database`. `formats` has its tables and every migration, and `identity` tells whether a
player is still the one that was stored.
"""
