"""The built-in adversaries. The registry finds every named class in this folder.

Start with `stochastic`, the simplest. Each file is one family, and uses only what a plug-in may.
"""
