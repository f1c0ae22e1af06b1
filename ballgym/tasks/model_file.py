"""Storing a model in a TOML file, and finding the model that a user names."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, fields
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

import tomli_w

from ballgym.errors import InputError, naming
from ballgym.files import check_format_version, read_toml
from ballgym.output import claim_file
from ballgym.parameters import CLASS, build, check_part, find_class, stored_values, subclasses
from ballgym.physics.model import Model
from ballgym.tasks.models import PRESETS, DropModel, InternalModel

FORMAT_VERSION = 3


@dataclass(frozen=True)
class ModelFile:
    """The contents of a model file. The envs use `model` alone.

    Attributes:
        model: What one simulation does.
        policy: When to stop simulating. If people follow several policies, this is the commonest.
        response: The response model, which has the shares of those policies.
        fitted_to: The fingerprint of the data behind a fit, by which a score knows it is in-sample.
        task: The name of the task that it was fitted in.
        policies: All the policies, if there are several.
    """

    model: Model
    policy: dict[str, Any] = field(default_factory=dict)
    response: dict[str, Any] = field(default_factory=dict)
    fitted_to: str = ""
    task: str = ""
    policies: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def read(cls, path: str | PathLike[str]) -> "ModelFile":
        """Read a model file of this format version or of any earlier one."""
        document = read_toml(Path(path))
        with naming(path):
            check_format_version(document.pop("format_version", 1), FORMAT_VERSION)
            fitted_to = str(document.pop("fitted_to", ""))
            task = str(document.pop("task", ""))
            policies = document.pop("policies", [])
            if not _is_list_of_tables(policies):
                raise InputError("each of the policies must go under its own [[policies]].")
            for name, table in document.items():
                if name not in ("model", "policy", "response") or not isinstance(table, dict):
                    raise InputError(f"{name!r} must go under [model], [policy] or [response].")
            if "model" not in document:
                raise InputError("there is no [model] table; add one with the model's fields.")
            return cls(
                model=model_from_table(document["model"]),
                policy=document.get("policy", {}),
                response=document.get("response", {}),
                fitted_to=fitted_to,
                task=task,
                policies=policies,
            )

    def write(self, path: str | PathLike[str]) -> None:
        """Write the parts that are not empty, replacing any file at that path."""
        parts = vars(self) | {"model": model_to_table(self.model)}
        document: dict[str, Any] = {"format_version": FORMAT_VERSION}
        document.update({name: part for name, part in parts.items() if part})
        with claim_file(path, overwrite=True) as draft:
            draft.write_text(tomli_w.dumps(document), encoding="utf-8")


ModelLike: TypeAlias = Model | type[Model] | ModelFile | str | PathLike[str] | Mapping[str, Any]


def _is_list_of_tables(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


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
    """Return a model's fields as a table. It names the class, unless that is `InternalModel`."""
    values = stored_values(model)
    if values is None:
        return {"unstored": type(model).__name__}
    if type(model) in (InternalModel, _Unstored):
        return values
    return {CLASS: type(model).__name__} | values


def model_from_table(table: Mapping[str, Any]) -> Model:
    """Return the model that a table describes. Fields that are left out take their defaults."""
    # JSON has no infinity, so a kappa of no noise is stored there as text.
    values = {name: float(value) if value == "inf" else value for name, value in table.items()}
    fitted_to = str(values.pop("fitted_to", ""))
    model_class: type[Model]
    if CLASS in values:
        model_class = find_class(Model, str(values.pop(CLASS)))
    elif values.keys() & (_field_names(DropModel) - _field_names(InternalModel)):
        model_class = DropModel
    elif "unstored" in values:
        model_class = _Unstored
    else:
        model_class = InternalModel
    return mark_fitted(build(model_class, values), fitted_to)


def _field_names(model_class: type[InternalModel | DropModel]) -> set[str]:
    return {declared.name for declared in fields(model_class)}


def mark_fitted(model: Model, fingerprint: str) -> Model:
    """Return a copy of the model that knows which data it was fitted to."""
    marked = copy(model)
    object.__setattr__(marked, "fitted_to", fingerprint)  # The dataclass is frozen.
    return marked


def load_model(model: ModelLike, default: Model = PRESETS["default"]) -> Model:
    """Return the model that a preset's name, a model file, a table or a class stands for."""
    if isinstance(model, type):
        if not issubclass(model, Model):
            raise InputError(
                f"The class {model.__name__} is no model; give a subclass of ballgym.Model."
            )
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
    raise InputError(
        f"model is {model!r}; give a preset ({', '.join(PRESETS)}), the path of a model file, "
        "or a ballgym.Model. To give a class by its name, add --import FILE.py."
    )
