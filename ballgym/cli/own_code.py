"""A user's own classes, as the command line names them. Nothing else in ballgym imports a file."""

import re
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from ballgym.errors import InputError

_OWN_CLASS = re.compile(r"(.+\.py):(\w+)(?::(.*))?")


def import_file(name: str | Path) -> ModuleType:
    """Run a file once. Its classes can then be named, also by stored files."""
    path = Path(name).resolve()
    if not path.is_file() or path.suffix != ".py":
        raise InputError(f"There is no Python file {str(name)!r}.")
    key = f"ballgym_user_{path.stem}_{path.as_posix().encode().hex()[-24:]}"
    if (known := sys.modules.get(key)) and known.__file__ == str(path):
        return known
    spec = spec_from_file_location(key, path)
    assert spec
    assert spec.loader
    sys.modules[key] = module = module_from_spec(spec)
    sys.path.append(str(path.parent))  # It may import its neighbours, as a script can.
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[key]
        raise
    return module


def resolve(value: Any) -> Any:
    """The class that FILE.py:Class names, or its instance for FILE.py:Class:1,x=2. Others pass."""
    if isinstance(value, list):
        return [resolve(each) for each in value]
    if not isinstance(value, str) or not (match := _OWN_CLASS.fullmatch(value)):
        return value
    from ballgym.parameters import build
    from ballgym_agents.names import read_arguments
    from ballgym_agents.rules import Rule

    file, name, arguments = match.groups()
    if not isinstance(kind := getattr(import_file(file), name, None), type):
        raise InputError(f"{file} defines no class {name}.")
    if arguments is not None:
        return build(kind, read_arguments(kind, arguments, value))
    is_other_agent = hasattr(kind, "predict") and not issubclass(kind, Rule)
    return build(kind, {}) if is_other_agent else kind
