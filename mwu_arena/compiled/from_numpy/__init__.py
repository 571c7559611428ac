"""Makes kernels of a player's plain NumPy methods, for `compiled = True`.

Start with `forms`. `translation` wraps a method for Numba, with `objects` and `semantics`.
`tracing` writes a formula out as a SIMD kernel, with `traced`, `terms` and `libm`.
"""
