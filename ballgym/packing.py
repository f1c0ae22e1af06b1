"""Pickling work for another process, together with a user's code that it cannot import."""

import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

import cloudpickle

_OUR_PACKAGES = ("ballgym", "ballgym_agents")
_INSTALLED = (sysconfig.get_path("purelib"), sysconfig.get_path("stdlib"))


def pack(work: object, parts: Iterable[object]) -> bytes:
    """Return a pickle of `work` that also holds the code of a user's `parts`, such as a model."""
    modules = _users_modules(parts)
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(work))
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _users_modules(parts: Iterable[object]) -> list[ModuleType]:
    """Return the modules that define the parts, and the loaded modules in the same folders."""
    folders = set()
    for part in parts:
        module_name = type(part).__module__
        package = module_name.partition(".")[0]
        if package not in _OUR_PACKAGES:
            folders.add(_folder(sys.modules.get(module_name)))
    folders.discard(None)
    if not folders:
        return []
    # One module can be loaded under two names, as `__main__` is by multiprocessing.
    loaded = list(sys.modules.values())
    by_name = {module.__name__: module for module in loaded if _folder(module) in folders}
    return list(by_name.values())


def _folder(module: ModuleType | None) -> Path | None:
    """Return a module's folder, or None if it is installed, in which case workers have it too."""
    # Asking a lazy module for an attribute would load it, so look in its dict.
    file = getattr(module, "__dict__", {}).get("__file__")
    if not file or file.startswith(_INSTALLED):
        return None
    return Path(file).parent
