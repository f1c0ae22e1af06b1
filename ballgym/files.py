"""Our own files: reading them, and checking their versions."""

import os
import tomllib
from pathlib import Path
from typing import Any

from ballgym.errors import InputError, check_count


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}.") from None


def check_format_version(found: object, known: int) -> None:
    if check_count("format_version", found, 1) > known:
        raise InputError(
            f"format_version is {found}, and this ballgym reads {known}; upgrade ballgym."
        )


def check_folder(folder: Path) -> None:
    """Refuse, before any long work, a folder that could not be made or written to."""
    nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} is not a folder that can be written to; choose another --out.")
