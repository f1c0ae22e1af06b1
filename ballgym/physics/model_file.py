"""Model files: an internal model, and what was fitted with it, as versioned TOML."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from os import PathLike
from pathlib import Path
from typing import Any

import tomli_w

from ballgym.errors import InputError, check_choice
from ballgym.files import check_format_version, read_toml
from ballgym.output import claim_file
from ballgym.physics.model import PRESETS, InternalModel

FORMAT_VERSION = 1

ModelLike = InternalModel | str | PathLike[str]


@dataclass(frozen=True)
class ModelFile:
    """The three tables of a model file. The envs use `model` alone.

    `fitted_to` is the fingerprint of the data behind a fit, by which a score knows it is in-sample.
    """

    model: InternalModel
    policy: dict[str, Any] = field(default_factory=dict)
    response: dict[str, Any] = field(default_factory=dict)

    fitted_to: str = ""

    @classmethod
    def read(cls, path: str | PathLike[str]) -> "ModelFile":
        document = read_toml(Path(path))
        try:
            return cls._from_document(document)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @classmethod
    def _from_document(cls, document: dict[str, Any]) -> "ModelFile":
        check_format_version(document.pop("format_version", 1), FORMAT_VERSION)
        fitted_to = str(document.pop("fitted_to", ""))
        for name, table in document.items():
            if name not in ("model", "policy", "response") or not isinstance(table, dict):
                raise InputError(f"{name!r} must go under [model], [policy] or [response].")
        if "model" not in document:
            raise InputError("there is no [model] table; add one with the model's fields.")
        return cls(
            **{**document, "model": model_from_table(document["model"])}, fitted_to=fitted_to
        )

    def write(self, path: str | PathLike[str]) -> None:
        tables = {**asdict(self), "model": model_to_table(self.model)}
        document = {"format_version": FORMAT_VERSION} | {k: v for k, v in tables.items() if v}
        with claim_file(path, overwrite=True) as draft:
            draft.write_text(tomli_w.dumps(document), encoding="utf-8")


def model_to_table(model: InternalModel) -> dict[str, Any]:
    """A model's fields, without a prior that it lacks: TOML has no null."""
    return {name: value for name, value in asdict(model).items() if value is not None}


def model_from_table(table: Mapping[str, Any]) -> InternalModel:
    """A model from its fields. Those left out take the default model's values."""
    for name in table:
        check_choice("a model field", name, [known.name for known in fields(InternalModel)])
    return InternalModel(**table)


def load_model(model: ModelLike) -> InternalModel:
    """The model that a preset's name, a model file's path or an `InternalModel` stands for."""
    if isinstance(model, InternalModel):
        return model
    if isinstance(model, str) and model in PRESETS:
        return PRESETS[model]
    if isinstance(model, str | PathLike) and Path(model).is_file():
        return ModelFile.read(model).model
    raise InputError(
        f"model is {model!r}; give a preset ({', '.join(PRESETS)}), the path of a model file, "
        "or an InternalModel."
    )
