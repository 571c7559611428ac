"""Compiles kernels: functions written for one match that run for many matches side by side.

Start with `program`, the one match loop, and then `entry` and `fields`, which make a kernel
callable by address. `from_numpy` makes kernels of plain methods. No other code imports Numba.
"""
