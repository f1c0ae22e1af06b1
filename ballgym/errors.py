"""The one error that users' mistakes raise, and the checks that raise it."""

import inspect
import math
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import wraps
from numbers import Integral, Real
from typing import ParamSpec, TypeVar, get_args

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


class InputError(ValueError):
    """A value, file or name that ballgym cannot use. The message names it and the fix."""


def check_number(name: str, value: object, low: float, high: float = math.inf) -> float:
    """Return `value` as a float, if it is a number from `low` to `high`."""
    if isinstance(value, Real) and not isinstance(value, bool) and low <= float(value) <= high:
        return float(value)
    raise InputError(f"{name} is {value!r}; give a number {_span(low, high)}.")


def check_count(name: str, value: object, low: int, high: float = math.inf) -> int:
    """Return `value` as an int, if it is a whole number from `low` to `high`."""
    if isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= high:
        return int(value)
    raise InputError(f"{name} is {value!r}; give a whole number {_span(low, high)}.")


def as_whole(value: object) -> object:
    """An int in place of a whole float, since TOML and JSON read 1e6 as a float."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    """Return `value`, if it is one of `choices`."""
    if isinstance(value, str) and value in choices:
        return value
    raise InputError(f"{name} cannot be {value!r}; choose from {', '.join(choices)}.")


def checks_keywords(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Make a misspelt keyword an `InputError` that lists the right ones.

    The keys of `**keywords: Unpack[SomeTypedDict]` are spelt out in the signature, for `help`.
    """
    signature = inspect.signature(function)
    *parameters, last = signature.parameters.values()
    keys = get_args(last.annotation)[0].__annotations__ if last.kind is last.VAR_KEYWORD else {}
    parameters += [
        inspect.Parameter(name, last.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in keys.items()
    ] or [last]
    known = [each.name for each in parameters if each.name not in ("self", "cls")]

    @wraps(function)
    def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
        for name in keywords:
            check_choice("a keyword", name, known)
        given = {name: x for name, x in keywords.items() if x is not None or name not in keys}
        return function(*arguments, **given)  # type: ignore[arg-type]

    checked.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return checked


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put a file's name before the message of any `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _span(low: float, high: float) -> str:
    return f"of {low:,} or more" if high == math.inf else f"from {low:,} to {high:,}"
