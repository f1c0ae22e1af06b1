"""A user's own classes, as the command line names them. Nothing else in ballgym imports a file."""

import hashlib
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from ballgym.errors import InputError
from ballgym.parameters import build

_OWN_CLASS = re.compile(r"(.+\.py):(\w+)(?::(.*))?")


class _Neighbours:
    """Gives each file the modules beside it, though Python has one module of a name."""

    def __init__(self) -> None:
        self._modules: dict[str, dict[str, ModuleType]] = {}

    @contextmanager
    def of(self, folder: str) -> Iterator[None]:
        """While a file runs, it imports as a script does, and sees no other file's neighbours."""
        own = self._modules.setdefault(folder, {})
        for name in (name for modules in self._modules.values() for name in modules):
            sys.modules.pop(name, None)
        sys.modules.update(own)
        loaded, path = set(sys.modules), sys.path[:]
        sys.path[:] = [folder, *(each for each in path if each not in self._modules)]
        sys.meta_path[:] = [each for each in sys.meta_path if each is not self]
        try:
            yield
        finally:
            own |= {n: sys.modules[n] for n in sys.modules.keys() - loaded if _lies_in(n, [folder])}
            sys.path[:] = dict.fromkeys([*path, *sys.path])
            sys.meta_path.insert(0, self)
            for modules in self._modules.values():
                for name in modules:
                    sys.modules[name] = modules[name]
                    if len(_lies_in(name, self._modules)) > 1:
                        del sys.modules[name]

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        """An import inside a function comes later, when we cannot tell whose it is."""
        if not path and len(folders := _lies_in(name, self._modules)) > 1:
            raise InputError(
                f"{folders[0]} and {folders[1]} each have a module {name}, and it is imported "
                "inside a function; import it at the top of the file, or rename one."
            )


def _lies_in(name: str, folders: Iterable[str]) -> list[str]:
    """The folders that have this module, if Python would take it from one of them."""
    top = name.partition(".")[0]
    specs = {each: spec for each in folders if (spec := PathFinder.find_spec(top, [each]))}
    taken = specs and PathFinder.find_spec(top)
    return list(specs) if taken and taken.origin in [s.origin for s in specs.values()] else []


_NEIGHBOURS = _Neighbours()


def import_file(name: str | Path) -> ModuleType:
    """Run a file once. Its classes can then be named, also by stored files."""
    path = Path(name).resolve()
    if not path.is_file() or path.suffix != ".py":
        raise InputError(f"There is no Python file {str(name)!r}.")
    key = f"ballgym_user_{path.stem}_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    if key in sys.modules:
        return sys.modules[key]
    spec: Any = spec_from_file_location(key, path)
    sys.modules[key] = module = module_from_spec(spec)
    try:
        with _NEIGHBOURS.of(str(path.parent)):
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
    from ballgym_agents.built_in import read_arguments
    from ballgym_agents.rules import Rule

    file, name, arguments = match.groups()
    if not isinstance(kind := getattr(import_file(file), name, None), type):
        raise InputError(f"{file} defines no class {name}.")
    if arguments is not None:
        return build(kind, read_arguments(kind, arguments, value))
    is_other_agent = hasattr(kind, "predict") and not issubclass(kind, Rule)
    return build(kind, {}) if is_other_agent else kind


def by_condition(texts: list[str]) -> Any:
    """An agent, or one for each condition. What follows a colon or a slash is an agent's own."""
    matches = [None if Path(x).exists() else re.fullmatch(r"([^=:/\\]+)=(.+)", x) for x in texts]
    if len(texts) == 1 and not matches[0]:
        return resolve(texts[0])
    agents = {each[1].strip(): resolve(each[2]) for each in matches if each}
    if len(agents) < len(texts):
        raise InputError("Give one agent, or CONDITION=AGENT once for each condition.")
    return agents
