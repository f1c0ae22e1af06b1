"""Taking a user's own task and model to workers, which cannot see the user's files."""

import sys
import sysconfig
from pathlib import Path
from types import ModuleType

import cloudpickle

from ballgym.sweeps.grid import Job

_INSTALLED = sysconfig.get_path("purelib"), sysconfig.get_path("stdlib")


def is_own(part: object) -> bool:
    return not type(part).__module__.startswith("ballgym.")


def pack(job: Job) -> bytes:
    """The job, with the code of the user's classes and of the modules beside theirs."""
    settings = job.run.settings
    parts = filter(is_own, (settings.task, settings.task.default_model, settings.model))
    folders = {_folder(sys.modules.get(type(part).__module__)) for part in parts} - {None}
    loaded = list(sys.modules.values()) if folders else []
    modules = {module.__name__: module for module in loaded if _folder(module) in folders}.values()
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(job))
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _folder(module: ModuleType | None) -> Path | None:
    """None for an installed module, which the workers must have too."""
    file = getattr(module, "__dict__", {}).get("__file__") or ""
    is_installed = not file or file.startswith(_INSTALLED)
    return None if is_installed else Path(file).parent
