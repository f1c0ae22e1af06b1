"""Work for another process, with the user's classes, which that process cannot import."""

import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

import cloudpickle

_INSTALLED = sysconfig.get_path("purelib"), sysconfig.get_path("stdlib")


def pack(work: object, parts: Iterable[object]) -> bytes:
    """A pickle that also holds the modules of a user's `parts`, and the modules beside them."""
    names = {type(part).__module__ for part in parts}
    theirs = (name for name in names if name.partition(".")[0] not in ("ballgym", "ballgym_agents"))
    folders = {_folder(sys.modules.get(name)) for name in theirs} - {None}
    loaded = list(sys.modules.values()) if folders else []
    modules = {module.__name__: module for module in loaded if _folder(module) in folders}.values()
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(work))
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _folder(module: ModuleType | None) -> Path | None:
    """None for an installed module, which the workers must have too."""
    file = getattr(module, "__dict__", {}).get("__file__") or ""
    is_installed = not file or file.startswith(_INSTALLED)
    return None if is_installed else Path(file).parent
