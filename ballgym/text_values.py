"""Reading values that were typed as text, as in `--set net_arch=64,64` or `sprt:1,3`."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ballgym.errors import InputError

_BOOLEANS = {"true": True, "false": False}


def read_value(text: str) -> Any:
    """Return the number, boolean or word in `text`, or a list of them.

    A list has commas between its items, and its brackets may be left out.
    """
    text = text.strip()
    if "," in text or text.startswith("["):
        items = text.removeprefix("[").removesuffix("]").strip()
        if not items:
            return []
        return [read_value(item) for item in items.split(",")]
    with suppress(ValueError):
        return int(text)
    with suppress(ValueError):
        return float(text)
    return _BOOLEANS.get(text.lower(), text)


def read_named(
    source: str, texts: Iterable[str] | None, names: Iterable[str] = ()
) -> dict[str, Any]:
    """Return the values of texts of the form NAME=VALUE, by name.

    Args:
        source: What an error message calls the texts, such as "--set".
        names: Names, in order, for the values that come without one.
    """
    unused_names = iter(names)
    values = {}
    for text in texts or ():
        if "=" in text:
            name, _, value = text.partition("=")
        else:
            name = next(unused_names, "")
            value = text
        name = name.strip()
        if not name or not value.strip():
            raise InputError(f"{source} has {text!r}; give it as NAME=VALUE.")
        if name in values:
            raise InputError(f"{source} has {name} twice; give it once.")
        values[name] = read_value(value)
    return values
