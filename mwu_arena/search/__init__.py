"""The worst cases of learners.

Start with `worst_case`, which is `exploit`. It asks `exact` first, and then `attack` and the rest
of the `pool`. The worst sequence is a `script`, which `witness` presents with its figures and in
`words`.
"""
