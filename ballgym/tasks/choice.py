"""Tasks with two answers, between which each simulation votes."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Ints
from ballgym.errors import InputError
from ballgym.physics.model import Model
from ballgym.physics.samples import VoteChances
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.base import S, Task
from ballgym.tasks.procedure import Procedure
from ballgym.tasks.scene import BLUE, VERMILION, Choice


class ChoiceTask(Task[S]):
    """A task with two answers. Action 0 simulates, 1 answers `no`, and 2 answers `yes`.

    Attributes:
        yes: The answer that a vote of 1 is for.
        no: The answer that a vote of -1 is for.
        tie: The chance of `yes` when the majority must answer and the votes are level.
        timed_by_duration: Whether the RT equation has a term for the simulated seconds.
        beta_ms: The RT coefficients of simulated people whose agent brings none.
        tuning_trials: On how many trials the baselines are tuned and the optimum is solved.
    """

    yes: str
    no: str

    tie = 0.5
    shows_undecided = True
    timed_by_duration = False
    beta_ms: tuple[float, ...] = (684.02, 46.0, 63.59)  # Those of Hamrick et al. (2015).
    tuning_trials = 1 << 15
    response_column = "response"

    @property
    def actions(self) -> tuple[str, ...]:
        return "simulate", f'answer "{self.no}"', f'answer "{self.yes}"'

    @property
    def choices(self) -> tuple[Choice, Choice]:
        """`no` and then `yes`, each with its colour in pictures."""
        return Choice(self.no, VERMILION), Choice(self.yes, BLUE)

    @property
    def share_column(self) -> str:
        """The name, in any table, of the share of `yes`."""
        return f"p_{self.yes}"

    @property
    def spellings(self) -> tuple[set[str], set[str]]:
        """How a response file may write `yes` and `no`, in lower case."""
        return {self.yes.casefold(), "1"}, {self.no.casefold(), "0"}

    def written(self, says_yes: Ints) -> NDArray[Any]:
        """Answers as a response file holds them: 1 and 0, if that is among their spellings."""
        return says_yes if "1" in self.spellings[0] else np.where(says_yes, self.yes, self.no)

    @abstractmethod
    def truth(self, stimuli: S) -> Bools:
        """Whether `yes` is the right answer to each stimulus."""

    def is_yes(self, stimuli: S) -> Bools:
        """`truth` as booleans, also where it gives 1 and 0, or 1 and -1."""
        given = np.asarray(self.truth(stimuli))
        if given.shape != (len(stimuli),) or not (
            given.dtype == bool or np.isin(given, (1, 0, -1)).all()
        ):
            raise InputError(f"The {self} task's truth must give True or False for each stimulus.")
        says_yes: Bools = given > 0
        return says_yes

    def votes_from(self, end_y: Floats, stimuli: S) -> Bools | None:
        """Whether samples that end there, a row a stimulus, are for `yes`, if an end can tell."""
        return None

    def mirror(self, stimuli: S) -> S | None:
        """The stimuli with their answers swapped, if people saw either version at random.

        Whatever is then tuned, solved or scored is made blind to which answer is which.
        """
        return None

    @property
    def is_mirrored(self) -> bool:
        return type(self).mirror is not ChoiceTask.mirror

    def difficulty(self, seen: Floats) -> tuple[NDArray[Any], ...]:
        """What the informed optimum reads from the features of the "trajectory" observation."""
        return ()

    @property
    def has_difficulty(self) -> bool:
        return type(self).difficulty is not ChoiceTask.difficulty

    def design_cells(self, stimuli: S) -> Ints | None:
        """Each stimulus's cell, if the stimuli repeat a design of trial types."""
        return None

    def covariates(self, stimuli: S) -> dict[str, NDArray[Any]]:
        """What a diffusion model's drift might be regressed on."""
        return {"bounces": stimuli.true_bounces}

    def time_covariates(self, stimuli: S) -> dict[str, Floats]:
        """Features, of about unit size, that scale a stimulus's times whatever the simulations."""
        return {}

    def vote_chances(
        self, stimuli: S, stream: Stream, rollouts: int
    ) -> Callable[[Model], VoteChances]:
        """What one simulation of each stimulus does under any model, with common random numbers."""
        keys = stimuli.sample_keys(stream.root(Use.SAMPLES))

        def estimate(model: Model) -> VoteChances:
            simulator = self.simulator(model, stimuli, stream, few=True)
            means = simulator.reduce(keys, rollouts, lambda s, _: VoteChances.columns_of(s))
            return VoteChances(*means.T)

        return estimate

    def is_right(self, stimuli: S, rows: Ints, responses: Floats) -> Bools:
        right: Bools = responses == self.is_yes(stimuli)[rows]
        return right

    def target(self, stimuli: S) -> tuple[Floats, Floats]:
        says_yes = self.is_yes(stimuli).astype(float)
        return says_yes, says_yes

    @property
    def procedure(self) -> Procedure:
        instructions = (
            self.question,
            "Press space, and a ball moves. After a moment its motion is hidden.",
            f'Press {{yes}} to answer "{self.yes}", or {{no}} to answer "{self.no}".',
        )
        return Procedure(instructions=instructions)

    def opposites(self, stimuli: S, rng: np.random.Generator) -> S | None:
        """Fresh stimuli's trajectories again, with the other answer right, if that can be done."""
        return self.mirror(stimuli)

    def trajectories(self, stimuli: S) -> list[Ints]:
        """A stimulus and its mirror show the same motion."""
        if (mirrored := self.mirror(stimuli)) is None:
            return super().trajectories(stimuli)
        truth, rows = self.is_yes(stimuli), defaultdict(list)
        versions = [each.to_frame().drop(columns="stimulus") for each in (mirrored, stimuli)]
        texts = [frame.astype(str).to_numpy().tolist() for frame in versions]
        for row in np.argsort(~truth, kind="stable"):
            rows[str(texts[int(truth[row])][row])].append(row)
        return [np.array(each) for each in rows.values()]

    def describe(self, stimuli: S) -> dict[str, Any]:
        return {"true_outcome": np.where(self.is_yes(stimuli), self.yes, self.no)}
