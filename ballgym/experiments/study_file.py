"""Reading a study file, and the consent text that it names."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ballgym.errors import InputError, check_choice
from ballgym.files import check_format_version
from ballgym.tables.reading import encoding_of

STUDY_VERSION = 1
BLOCK_TABLES = "tables that start with [[block]]"

_KEYS = {
    "format_version": int,
    "stimuli": str,
    "consent": str,
    "order": str,
    "practice": int,
    "repeat_paths": bool,
    "block": list,
}
_TYPES_IN_WORDS = {str: "text in quotes", bool: "true or false", list: BLOCK_TABLES}
_MOST_CONSENT_BYTES = 200_000


def combined_settings(
    document: dict[str, Any], folder: Path, options: dict[str, Any]
) -> dict[str, Any]:
    """Return the settings of a study file in `folder`, with the options that add to them."""
    check_format_version(document.get("format_version", STUDY_VERSION), STUDY_VERSION)
    check_keys(document, _KEYS)
    if "stimuli" not in document:
        raise InputError('stimuli is missing; add a line such as stimuli = "stimuli.csv".')

    set_by_file = {*document, "trials"}  # The option --trials is another way to name stimuli.
    if any(isinstance(block, dict) and "trials" in block for block in document.get("block", ())):
        set_by_file.add("length")
    for name in options:
        if name in set_by_file:
            raise InputError(f"--{name} sets what the file sets too; leave the option out.")

    settings = document | options
    for name in ("stimuli", "consent"):
        if name in document:
            settings[name] = _located(document[name], folder)
    return settings


def _located(name: str, folder: Path) -> Path | str:
    """Return the path of a named file. A bare word that is no file names a data set."""
    path = folder / name
    if re.fullmatch(r"[\w-]+", name) and not path.exists():
        return name
    return path


def check_keys(table: Mapping[str, Any], types: Mapping[str, type]) -> None:
    """Refuse an unknown key, or a value of the wrong type. Numbers are left to their readers."""
    for name, value in table.items():
        check_choice("a key", name, types)
        wanted = types[name]
        if wanted in _TYPES_IN_WORDS and not isinstance(value, wanted):
            raise InputError(f"{name} is {value!r}; give {_TYPES_IN_WORDS[wanted]}.")


def read_consent(path: Path) -> list[str]:
    """Return the paragraphs of a plain text file, in which blank lines part them."""
    fix = f"give a plain text file of at most {_MOST_CONSENT_BYTES:,} bytes"
    if not path.is_file() or path.stat().st_size > _MOST_CONSENT_BYTES:
        raise InputError(f"consent is {str(path)[:80]!r}; {fix}.")
    data = path.read_bytes()
    encoding = encoding_of(data)
    text = data.decode(encoding, "replace") if encoding else ""
    if not text.strip() or text.startswith(("%PDF", "{\\rtf")):
        raise InputError(f"{path} holds no plain text; {fix}.")
    lines = text.strip().splitlines()
    return re.split(r"\n\s*\n", "\n".join(lines))
