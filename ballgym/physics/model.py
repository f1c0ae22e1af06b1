"""The interface of a model, which says what one simulation does."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from ballgym.errors import InputError
from ballgym.physics.samples import Samples

if TYPE_CHECKING:
    import pandas as pd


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
    """A model that a task's kernel runs, so that it needs no `sample` of its own.

    The task names its class in `Physics`. A subclass that gives a `sample` is run by that instead.
    """

    @property
    def is_compiled(self) -> bool:
        """Whether the kernel can stand in for `sample`, which a subclass may have changed."""
        return type(self).sample is CompiledModel.sample

    def sample(self, stimuli: "pd.DataFrame", n: int, rng: np.random.Generator) -> Samples:
        raise InputError(
            f"{type(self).__name__} runs only in its task's kernel. To call its sample, make it a "
            "subclass of ballgym.tasks.models.NoisyPhysics."
        )
