"""What one simulation does: the `Model` interface, the built-in models, and their TOML files."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

import numpy as np
import tomli_w

from ballgym.catalogue import task_with
from ballgym.errors import InputError, check_choice, check_number, naming
from ballgym.files import check_format_version, read_toml
from ballgym.output import claim_file
from ballgym.parameters import (
    CLASS,
    build,
    check_part,
    find_class,
    parameter,
    stored_values,
    subclasses,
)
from ballgym.physics.samples import KernelSimulator, PhysicsSamples, Samples
from ballgym.physics.streams import Stream, Use

if TYPE_CHECKING:
    import pandas as pd


FORMAT_VERSION = 3


class Model(ABC):
    """A way of simulating. Subclass it as a frozen dataclass, with `ballgym.parameter` fields."""

    fitted_to: str = ""
    """The fingerprint of the data that it was fitted to, by which a score knows it is in-sample."""

    @abstractmethod
    def sample(self, stimuli: "pd.DataFrame", n: int, rng: np.random.Generator) -> Samples:
        """Run `n` independent simulations of each stimulus, with randomness from `rng` alone.

        `stimuli` has a row for each stimulus, in the columns of the task's stimulus file.
        """


class CompiledModel(Model):
    """A model that a task's kernel runs. Its `sample` is for users' models that build on it."""

    @property
    def is_compiled(self) -> bool:
        """Whether the kernel can stand in for `sample`, which a subclass may have changed."""
        return type(self).sample is CompiledModel.sample

    def _check_ranges(self, **ranges: tuple[float, float]) -> None:
        """Refuse a field that is outside its range, and make the others floats."""
        for name, span in (ranges | {"horizon_s": (0.01, 300)}).items():
            object.__setattr__(self, name, check_number(name, getattr(self, name), *span))

    def kernel_in(self, task: Any) -> Callable[..., KernelSimulator]:
        """The task's `physics.simulator`, if that runs this kind of model."""
        if not isinstance(self, task.physics.model or ()):
            raise InputError(
                f"The {task} task has no noisy physics that {type(self).__name__} could run; give "
                "it a Model of its own."
            )
        return task.physics.simulator  # type: ignore[no-any-return]

    def sample(self, stimuli: "pd.DataFrame", n: int, rng: np.random.Generator) -> Samples:
        task, stream = task_with(stimuli.columns), Stream(int(rng.integers(2**63)), "train")
        table = task.table(stimuli.assign(stimulus=np.arange(len(stimuli)))).check()
        simulator = self.kernel_in(task)(self, table, stream, False)
        samples = simulator.samples(stream.keys(Use.SAMPLES, 0, len(table)), n)
        fields: dict[str, Any] = {name: samples[name] for name in samples.dtype.names or ()}
        no_votes: dict[str, Any] = {} if task.answer.by_votes else {"vote": None}
        return PhysicsSamples(as_simulated=samples.copy(), **fields | no_votes)


@dataclass(frozen=True)
class InternalModel(CompiledModel):
    """Smith & Vul's noisy physics. The defaults are the values fitted by Hamrick et al. (2015).

    A kappa is a von Mises concentration: smaller is noisier, and `math.inf` is no noise.

    Attributes:
        position_sd: SD of the perceived position on each axis, px.
        heading_kappa: Concentration of the perceived heading.
        drift_kappa: Concentration of the heading's jitter in each millisecond.
        bounce_kappa: Concentration of the heading after a bounce.
        origin: Where a simulation starts: "occlusion" or "launch".
        prior_sd: SD of a prior that the ball ends at the centre, px. With None, each sample is a
            live rollout. With a prior, it is a draw from the papers' truncated normal.
        sd_scale: Factor on that normal's SD, the paper's sigma_adj. It needs a prior.
        edge_tolerance: Pixels by which the model widens each side of the hole.
        horizon_s: Simulated seconds after which a simulation that has not ended is given up.
    """

    position_sd: float = parameter(31.02, low=0, high=200)
    heading_kappa: float = parameter(255.60, low=4, high=1e6, power=-0.5)
    drift_kappa: float = parameter(502850.41, low=4000, high=1e9, power=-0.5)
    bounce_kappa: float = parameter(50.42, low=1.5, high=1e6, power=-0.5)
    origin: str = "occlusion"
    prior_sd: float | None = None
    sd_scale: float = 1.0
    edge_tolerance: float = 0.0
    horizon_s: float = 10.0
    fitted_to: str = field(default="", compare=False, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        self._check_ranges(
            position_sd=(0, 1000),
            **dict.fromkeys(["heading_kappa", "drift_kappa", "bounce_kappa"], (0, np.inf)),
            **({} if self.prior_sd is None else {"prior_sd": (1, 1_000_000)}),
            sd_scale=(0, 10),
            edge_tolerance=(-1000, 1000),
        )
        check_choice("origin", self.origin, ("occlusion", "launch"))
        if self.prior_sd is None and self.sd_scale != 1:
            raise InputError(
                f"sd_scale is {self.sd_scale!r}, but it acts on the centre prior's normal; "
                "set prior_sd too, or leave sd_scale at 1."
            )


@dataclass(frozen=True)
class DropModel(CompiledModel):
    """Noisy physics for a falling ball, which it simulates from the ball's first place.

    Attributes:
        start_sd: SD of that place on each axis, px.
        tilt_sd: SD of a line's tilt at each bounce, radians.
        elasticity_ratio: The believed elasticity over the true one. A belief is 1 at most.
        horizon_s: Simulated seconds after which a simulation that has not ended is given up.
    """

    start_sd: float = parameter(10.0, low=0, high=40)
    tilt_sd: float = parameter(0.15, low=0, high=1)
    elasticity_ratio: float = parameter(1.0, low=0, high=1.25)
    horizon_s: float = parameter(10.0, low=2, high=12)
    fitted_to: str = field(default="", compare=False, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        self._check_ranges(start_sd=(0, 1000), tilt_sd=(0, 3), elasticity_ratio=(0, 100))


PRESETS = {
    "default": InternalModel(),
    "hamrick2015": InternalModel(origin="launch", prior_sd=167.06, sd_scale=0.9),
    # The paper's full model, as `ballgym replicate smith-vul2013` fits it to all the data.
    "smith-vul2013": InternalModel(
        position_sd=23.7, heading_kappa=137.7, drift_kappa=81536, bounce_kappa=15.9, prior_sd=162.9
    ),
    "smith2017": InternalModel(
        position_sd=25, heading_kappa=20, drift_kappa=50_000, bounce_kappa=25, horizon_s=50
    ),
}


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
