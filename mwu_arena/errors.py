"""The errors that users see."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, TypeVar, cast

from .output.text import visible

Function = TypeVar("Function", bound=Callable[..., Any])


class _SafeToPrint(Exception):
    """Its message may quote a user's text, such as a column's name."""

    def __str__(self) -> str:
        return visible(super().__str__())


class InputError(_SafeToPrint, ValueError):
    """Bad input. The message is one line that names the cause and the fix."""


class UnknownKeyword(InputError, TypeError):
    """A keyword that a function does not take. Python itself calls that a TypeError."""


class InDoubt(InputError):
    """A table that can be read in more than one way. The message has a command that says which."""


class CannotPlay(InputError):
    """A legal player that does not fit this game. A tournament skips the match."""


class PlayerError(_SafeToPrint, RuntimeError):
    """A player raised or made an illegal move. Its own exception is the `__cause__`."""

    def own_traceback(self) -> str:
        """The traceback of the player's own exception, if there was one."""
        import traceback

        lines = traceback.format_exception(self.__cause__) if self.__cause__ else []
        return visible("".join(lines))


class IllegalMove(PlayerError):
    """A move outside the rules. It was refused before it changed the match."""

    role = ""  # "learner" or "adversary"
    entry = ""  # what was wrong, without the player and the round


class CheckFailed(_SafeToPrint, AssertionError):
    """What `check_learner` or `check_adversary` found. `check` names the check."""

    def __init__(self, message: str, check: str = "") -> None:
        super().__init__(message)
        self.check = check


class SlowLearnerWarning(UserWarning):
    """A learner is so slow that the job will take long. The message says how long."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not one of `known`, with the nearest one suggested."""
    from difflib import get_close_matches

    choices = list(known)
    nearest = get_close_matches(str(name).lower(), choices, n=1)
    if nearest:
        return InputError(f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?")
    hint = f"choose from {', '.join(choices)}" if choices else "there are none"
    return InputError(f"unknown {kind} {name!r}; {hint}")


def missing_extra(extra: str, purpose: str) -> InputError:
    """The error for an optional dependency that is not installed."""
    return InputError(
        f'{purpose} needs the extra {extra!r}: in your clone, run pip install ".[{extra}]"'
    )


def names_typos(function: Function) -> Function:
    """Make a function answer a mistyped keyword with the nearest one that it takes."""

    @wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        require_keywords(keywords, function)
        return function(*arguments, **keywords)

    return cast(Function, checked)


def require_keywords(
    given: Iterable[str], *takers: Callable[..., Any], also: Iterable[str] = ()
) -> None:
    """Refuse a keyword that none of these functions names."""
    known = list(also)
    for code in (taker.__code__ for taker in takers):
        known += code.co_varnames[
            code.co_posonlyargcount : code.co_argcount + code.co_kwonlyargcount
        ]
    for name in given:
        if name not in known:
            # TorchRL looks for Python's own wording, and then tries again without the keyword.
            message = str(unknown("keyword argument", name, (k for k in known if k != "self")))
            raise UnknownKeyword(message.replace("unknown", "unexpected", 1))
