"""NAME=VALUE, as it is typed after an option or after the name of a rule."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ballgym.errors import InputError


def read_value(text: str) -> Any:
    """A number, true, false or a word, or a list of them, whose brackets may be left out."""
    text = text.strip()
    if "," in text or text.startswith("["):
        items = text.removeprefix("[").removesuffix("]").strip()
        return [read_value(each) for each in items.split(",")] if items else []
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def read_named(
    source: str, texts: Iterable[str] | None, names: Iterable[str] = ()
) -> dict[str, Any]:
    """The values by name. Those that come without one take the next of `names`."""
    unused, values = iter(names), {}
    for text in texts or ():
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals:
            name, value = next(unused, ""), name
        if not name or not value:
            raise InputError(f"{source} has {text!r}; give it as NAME=VALUE.")
        if name in values:
            raise InputError(f"{source} has {name} twice; give it once.")
        values[name] = read_value(value)
    return values
