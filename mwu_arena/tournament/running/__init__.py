"""Plays a study's matches.

Start with `schedule`, which cuts them into `units` for the `workers`. A plug-in's unit goes through
`pickling` to a `sandbox` process, where `repeatable` checks that it follows its seed.
"""
