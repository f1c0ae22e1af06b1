"""A user's own classes, as the command line names them. Nothing else in ballgym imports a file."""

import hashlib
import re
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any

from ballgym.cli.neighbours import Neighbours
from ballgym.errors import InputError
from ballgym.parameters import build

_CLASS_IN_FILE = re.compile(r"(?P<file>.+\.py):(?P<name>\w+)(?::(?P<arguments>.*))?")
_NEIGHBOURS = Neighbours()
_IMPORTED_FILES: list[str] = []


def import_file(file: str | Path) -> ModuleType:
    """Run a file once, and return its module. Stored files can then name its classes."""
    path = Path(file).resolve()
    if not path.is_file() or path.suffix != ".py":
        raise InputError(f"There is no Python file {str(file)!r}.")
    # The hash keeps files of one name in two folders apart.
    path_hash = hashlib.sha256(bytes(path)).hexdigest()[:12]
    module_name = f"ballgym_user_{path.stem}_{path_hash}"
    if module_name in sys.modules:
        return sys.modules[module_name]
    loader = SourceFileLoader(module_name, str(path))
    spec = spec_from_loader(module_name, loader)
    assert spec is not None
    module = module_from_spec(spec)
    sys.modules[module_name] = module
    try:
        with _NEIGHBOURS.of(str(path.parent)):
            loader.exec_module(module)
    except BaseException:
        del sys.modules[module_name]
        raise
    _IMPORTED_FILES.append(str(path))
    return module


def import_options() -> list[str]:
    """Return the options with which a later command can read what this one has stored."""
    return [word for file in _IMPORTED_FILES for word in ("--import", file)]


def resolve(value: str | list[str] | None) -> Any:
    """Return the class that FILE.py:Class names, or its instance for FILE.py:Class:1,x=2.

    Any other value is returned as it is, and a list is resolved item by item.
    """
    if isinstance(value, list):
        return [resolve(item) for item in value]
    match = _CLASS_IN_FILE.fullmatch(value or "")
    if match is None:
        return value
    # These load numba, which --help has no use for.
    from ballgym_agents.rule_names import read_arguments
    from ballgym_agents.rules import Rule

    kind = getattr(import_file(match["file"]), match["name"], None)
    if not isinstance(kind, type):
        raise InputError(f"{match['file']} defines no class {match['name']}.")
    if match["arguments"] is not None:
        return build(kind, read_arguments(kind, match["arguments"], match.string))
    if hasattr(kind, "predict") and not issubclass(kind, Rule):
        return build(kind, {})
    # A rule, a model or a task stays a class, since `fit` takes a class as a family to search.
    return kind
