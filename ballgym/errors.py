"""The error that users' mistakes raise, and the checks that raise it."""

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


class UnknownKeywordError(InputError, TypeError):
    """A keyword that a function does not take.

    It is a `TypeError` in Python's own words, because other libraries rely on that. TorchRL, for
    example, offers every env a `frameskip`, and tries again without it only on such an error.
    """


def check_number(name: str, value: object, low: float, high: float = math.inf) -> float:
    """Return `value` as a float, if it is a number from `low` to `high`."""
    if isinstance(value, Real) and not isinstance(value, bool) and low <= float(value) <= high:
        return float(value)
    raise InputError(f"{name} is {value!r}; give a number {_range_in_words(low, high)}.")


def check_count(name: str, value: object, low: int, high: float = math.inf) -> int:
    """Return `value` as an int, if it is a whole number from `low` to `high`."""
    if isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= high:
        return int(value)
    raise InputError(f"{name} is {value!r}; give a whole number {_range_in_words(low, high)}.")


def as_whole(value: object) -> object:
    """Return a whole float as an int, since TOML and JSON read 1e6 as a float."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    """Return `value`, if it is one of `choices`."""
    if isinstance(value, str) and value in choices:
        return value
    raise InputError(f"{name} cannot be {value!r}; choose from {', '.join(choices)}.")


def checks_keywords(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Decorate a function so that a misspelt keyword gets an error that lists the right ones.

    If the function takes `**keywords: Unpack[SomeTypedDict]`, the keys of that dict are written
    out in its signature, so that `help` shows them. Passing None for one of those keys is the same
    as leaving it out.
    """
    signature = inspect.signature(function)
    unpacked = _unpacked_keywords(signature)
    parameters = [
        parameter
        for parameter in signature.parameters.values()
        if parameter.kind is not parameter.VAR_KEYWORD
    ]
    for name, annotation in unpacked.items():
        kind = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(name, kind, default=None, annotation=annotation))
    known = [parameter.name for parameter in parameters if parameter.name not in ("self", "cls")]

    @wraps(function)
    def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
        for name, value in list(keywords.items()):
            if name not in known:
                raise UnknownKeywordError(
                    f"{function.__qualname__}() got an unexpected keyword argument {name!r}; "
                    f"choose from {', '.join(known)}."
                )
            if value is None and name in unpacked:
                del keywords[name]
        return function(*arguments, **keywords)

    checked.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return checked


def _unpacked_keywords(signature: inspect.Signature) -> dict[str, object]:
    """Return the annotations, by name, of the keys in `**keywords: Unpack[SomeTypedDict]`."""
    for parameter in signature.parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            (typed_dict,) = get_args(parameter.annotation)
            return dict(typed_dict.__annotations__)
    return {}


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put a file's name before the message of any `InputError` that the block raises."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _range_in_words(low: float, high: float) -> str:
    if high == math.inf:
        return f"of {low:,} or more"
    return f"from {low:,} to {high:,}"
