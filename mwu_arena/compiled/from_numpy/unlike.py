"""How compiled code says that it cannot do what Python does."""

from typing import Any

import numpy as np

DIVIDES_BY_ZERO = "it divides by zero"
INVERTS_A_BOOL = "~True is -2 in Python; use not"


class Unlike(Exception):
    """Raised in compiling or in play. Its message ends with the line of the user's code."""


class TooNarrow(Unlike):
    """An attribute is given a value of a wider type than it has had so far."""

    def __init__(self, cause: str, name: str, dtype: np.dtype[Any], is_array: bool) -> None:
        super().__init__(cause)
        self.attribute, self.dtype, self.is_array = name, dtype, is_array


def placed(cause: str, file: str, line: int | None) -> str:
    return f"{cause} ({file}, line {line})"


def link_of(name: str) -> str:
    """The number kept beside an attribute: -1 while that is None or unset, i + 1 while it is the
    very array that attribute i is, and otherwise 0."""
    return f"_link_of_{name}"
