"""Our own files: reading them, and checking their versions."""

import tomllib
from pathlib import Path
from typing import Any

from ballgym.errors import InputError, check_count


def read_toml(path: Path) -> dict[str, Any]:
    """Return the contents of a TOML file, which may begin with a byte order mark."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}.") from None


def check_format_version(found: object, known: int) -> None:
    """Refuse a file whose `format_version` is newer than the `known` one."""
    if check_count("format_version", found, 1) > known:
        raise InputError(
            f"format_version is {found}, and this ballgym reads {known}; upgrade ballgym."
        )
