"""One agent's results in a comparison."""

from dataclasses import dataclass

from ballgym.evaluation.player import Agent, Player
from ballgym.evaluation.returns import Evaluation
from ballgym.response.model import Response
from ballgym.results import Block, Result
from ballgym.scoring.score import Score
from ballgym_agents.runs import Run


@dataclass(frozen=True, repr=False)
class Row(Result):
    """One agent's results.

    Attributes:
        role: Why a baseline is there, or how a run was trained.
        human: Its score against people, or None if there are no data.
        response: Its response model.
        run: Its training run, if it has one.
        is_baseline: Whether `compare` added it, and the user did not name it.
        is_shown: Whether it appears in the printed table and the figures. The JSON has every row.
    """

    player: Player
    role: str
    evaluation: Evaluation
    human: Score | None
    response: Response
    run: Run | None = None
    is_baseline: bool = False
    is_shown: bool = True

    @property
    def name(self) -> str:
        return self.player.name

    @property
    def agent(self) -> Agent:
        return self.player.agent

    @property
    def in_sample_because(self) -> tuple[str, ...]:
        """Each way in which the episodes' stimuli, or people's data, went into the agent."""
        reasons = self.human.in_sample_because if self.human else ()
        if self.evaluation.in_sample:
            return "it was trained on these stimuli", *reasons
        return reasons

    @property
    def blocks(self) -> list[Block]:
        if self.human is None:
            return self.evaluation.blocks
        return [*self.evaluation.blocks, *self.human.blocks]
