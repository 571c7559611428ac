"""The built-in learners. The registry finds every named class in this folder.

Start with `multiplicative`, which has Hedge. Each other file is one family, and `common` has what
their kernels share.
"""
