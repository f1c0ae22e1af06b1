"""An env's Gymnasium spec in plain values, so that `to_json` works and makes the same env again."""

from dataclasses import replace
from enum import Enum
from os import PathLike, fspath
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from ballgym.envs.settings import Settings
from ballgym.errors import InputError
from ballgym.tasks.stimuli import Stimuli


def plain_spec(spec: EnvSpec, settings: Settings) -> EnvSpec:
    """Return the spec of an env with these settings, with a plain value for each keyword."""
    if spec.id != settings.task.env_id and "task" in spec.kwargs:
        if spec.namespace == "ballgym":
            raise InputError(f"The id {spec.id} is another task's; choose the task by the id.")
        return spec  # A user's own registration, whose task may be known by no name.
    keywords = {name: _plain_keyword(name, value, settings) for name, value in spec.kwargs.items()}
    return replace(spec, kwargs=keywords)


def _plain_keyword(name: str, value: Any, settings: Settings) -> Any:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, PathLike):
        return fspath(value)
    if name == "trials" and isinstance(settings.trials, Stimuli):
        return {column: values.tolist() for column, values in settings.trials.columns().items()}
    stored = settings.to_json().get(name, value)
    if name == "model" and "unstored" in stored:  # Its values have no plain form.
        return value
    return stored
