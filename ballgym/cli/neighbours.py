"""Letting each of a user's files import the modules beside it, as a script can.

Python keeps one module for each name. But a command may name files in two folders that each hold,
say, a helpers.py, and the second file must not silently get the first one's.
"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from types import ModuleType

from ballgym.errors import InputError


class Neighbours:
    """Keeps the modules that were imported from each folder apart from the other folders'."""

    def __init__(self) -> None:
        self._modules_by_folder: dict[str, dict[str, ModuleType]] = {}

    @contextmanager
    def of(self, folder: str) -> Iterator[None]:
        """While the block runs, imports see this folder's modules and no other user's folder's."""
        modules = self._modules_by_folder.setdefault(folder, {})
        self._hide_all()
        sys.modules.update(modules)
        loaded_before = set(sys.modules)
        path_before = list(sys.path)
        other_entries = [entry for entry in sys.path if entry not in self._modules_by_folder]
        sys.path[:] = [folder, *other_entries]
        if self in sys.meta_path:
            sys.meta_path.remove(self)
        try:
            yield
        finally:
            for name in sys.modules.keys() - loaded_before:
                if _folders_with(name, [folder]):
                    modules[name] = sys.modules[name]
            # The folder stays on the path, for imports inside the file's functions.
            sys.path[:] = dict.fromkeys([*path_before, *sys.path])
            sys.meta_path.insert(0, self)
            self._show_unambiguous()

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        """Refuse to import a name that two folders have. Python calls this for every new import.

        An import inside a function runs after its file has, when we cannot tell whose it is.
        """
        is_submodule = bool(path)
        if is_submodule:
            return
        folders = _folders_with(name, self._modules_by_folder)
        if len(folders) > 1:
            raise InputError(
                f"{folders[0]} and {folders[1]} each have a module {name}, and it is imported "
                "inside a function; import it at the top of the file, or rename one."
            )

    def _hide_all(self) -> None:
        for modules in self._modules_by_folder.values():
            for name in modules:
                sys.modules.pop(name, None)

    def _show_unambiguous(self) -> None:
        """Leave in `sys.modules` those of the users' modules whose name only one folder has."""
        for modules in self._modules_by_folder.values():
            for name, module in modules.items():
                sys.modules[name] = module
                if len(_folders_with(name, self._modules_by_folder)) > 1:
                    del sys.modules[name]


def _folders_with(name: str, folders: Iterable[str]) -> list[str]:
    """Return the folders that have this module, or none if Python would take it from elsewhere."""
    package = name.partition(".")[0]
    origins = {}
    for folder in folders:
        spec = PathFinder.find_spec(package, [folder])
        if spec is not None:
            origins[folder] = spec.origin
    if not origins:
        return []
    chosen = PathFinder.find_spec(package)
    if chosen is None or chosen.origin not in origins.values():
        return []
    return list(origins)
