"""Model files: an internal model, and what was fitted with it, as versioned TOML."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

import tomli_w

from ballgym.errors import InputError, naming
from ballgym.files import check_format_version, read_toml
from ballgym.output import claim_file
from ballgym.parameters import CLASS, build, check_part, find_class, stored_values, subclasses
from ballgym.physics.model import PRESETS, DropModel, InternalModel, Model

FORMAT_VERSION = 3


@dataclass(frozen=True)
class ModelFile:
    """The tables of a model file. The envs use `model` alone.

    `fitted_to` is the fingerprint of the data behind a fit, by which a score knows it is in-sample.
    `task` names the task that it was fitted in. If people follow several `policies`, `policy` is
    the commonest, and the response model has their shares.
    """

    model: Model
    policy: dict[str, Any] = field(default_factory=dict)
    response: dict[str, Any] = field(default_factory=dict)
    fitted_to: str = ""
    task: str = ""
    policies: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def read(cls, path: str | PathLike[str]) -> "ModelFile":
        document = read_toml(Path(path))
        with naming(path):
            check_format_version(document.pop("format_version", 1), FORMAT_VERSION)
            facts: dict[str, Any] = {
                name: str(document.pop(name, "")) for name in ("fitted_to", "task")
            }
            policies = document.pop("policies", [])
            if not isinstance(policies, list) or not all(
                isinstance(each, dict) for each in policies
            ):
                raise InputError("each of the policies must go under its own [[policies]].")
            for name, table in document.items():
                if name not in ("model", "policy", "response") or not isinstance(table, dict):
                    raise InputError(f"{name!r} must go under [model], [policy] or [response].")
            if "model" not in document:
                raise InputError("there is no [model] table; add one with the model's fields.")
            model = model_from_table(document.pop("model"))
        return cls(model, **document | facts, policies=policies)

    def write(self, path: str | PathLike[str]) -> None:
        tables = {**vars(self), "model": model_to_table(self.model)}
        document = {"format_version": FORMAT_VERSION} | {k: v for k, v in tables.items() if v}
        with claim_file(path, overwrite=True) as draft:
            draft.write_text(tomli_w.dumps(document), encoding="utf-8")


ModelLike: TypeAlias = Model | type[Model] | ModelFile | str | PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class _Unstored(Model):
    """Stands for a user's model that held more than a file can, such as an array."""

    unstored: str

    def sample(self, stimuli: Any, n: int, rng: Any) -> NoReturn:
        raise InputError(
            f"This was made with a {self.unstored}, which could not be stored; give it again as "
            "model=. A frozen dataclass whose fields are numbers, text or lists of them can be."
        )


def model_to_table(model: Model) -> dict[str, Any]:
    """A model's fields, after its class's name if that is a user's."""
    name, values = type(model).__name__, stored_values(model)
    if values is None:
        return {"unstored": name}
    return values if type(model) in (InternalModel, _Unstored) else {CLASS: name} | values


def model_from_table(table: Mapping[str, Any]) -> Model:
    """A model from its fields, and perhaps `fitted_to`. Those left out take their defaults."""
    values = {name: float(each) if each == "inf" else each for name, each in table.items()}
    ours: type[Model] = _Unstored if "unstored" in values else InternalModel
    if values.keys() & vars(DropModel()).keys() - vars(InternalModel()).keys():
        ours = DropModel
    kind = find_class(Model, str(values.pop(CLASS))) if CLASS in values else ours
    fitted_to = str(values.pop("fitted_to", ""))
    return mark_fitted(build(kind, values), fitted_to)


def mark_fitted(model: Model, fingerprint: str) -> Model:
    """A copy of the model that knows which data it was fitted to."""
    marked = copy(model)
    object.__setattr__(marked, "fitted_to", fingerprint)
    return marked


def load_model(model: ModelLike, default: Model = PRESETS["default"]) -> Model:
    """The model that a preset's name, a model file, a table of fields or a class stands for."""
    if isinstance(model, type) and issubclass(model, Model):
        model = build(model, {})
    if isinstance(model, Model):
        check_part(model, Model)
        return model
    if isinstance(model, ModelFile):
        return mark_fitted(model.model, model.fitted_to or model.model.fitted_to)
    if isinstance(model, Mapping):
        return model_from_table(model)
    if isinstance(model, str) and model in PRESETS:
        return default if model == "default" else PRESETS[model]
    if isinstance(model, str | PathLike) and Path(model).is_file():
        return load_model(ModelFile.read(model))
    if isinstance(model, str) and model in subclasses(Model):
        return load_model(find_class(Model, model))
    if isinstance(model, type):
        raise InputError(
            f"The class {model.__name__} is no model; give a subclass of ballgym.Model."
        )
    raise InputError(
        f"model is {model!r}; give a preset ({', '.join(PRESETS)}), the path of a model file, "
        "or a ballgym.Model. To give a class by its name, add --import FILE.py."
    )
