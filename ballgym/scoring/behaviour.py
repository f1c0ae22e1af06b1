"""What an agent does with the stimuli that people saw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ballgym.arrays import Floats, Ints, Records
from ballgym.envs.settings import Settings
from ballgym.errors import check_count
from ballgym.physics.streams import Stream
from ballgym.scoring.evaluation import MAX_EPISODES, Agent, evaluate_all
from ballgym.scoring.response import Response
from ballgym.tasks.box.trial_set import TrialSet
from ballgym.tasks.sources import shuffled_rounds

_EPISODES_IN_ALL = 400_000
_REPEATS = (100, 2000)


@dataclass(frozen=True)
class Behaviour:
    """An agent's episodes, the stimulus of each, and how its answers come out as responses."""

    task: str
    stimuli: TrialSet
    episodes: Records
    stimulus: Ints
    response: Response

    def mean(self, values: Floats) -> Floats:
        """The mean of one value an episode, for each stimulus."""
        return np.bincount(self.stimulus, values) / np.bincount(self.stimulus)

    def chance_of_in(self) -> Floats:
        """For each episode of the hole task, the chance that the key pressed is "in"."""
        bounces = self.stimuli.true_bounces[self.stimulus]
        return self.response.chance_of_in(self.episodes["response"], bounces)

    def predictions(self) -> pd.DataFrame:
        """A row a stimulus: mean `simulations` and `bounces`, and `p_in` or `mean_y` and `sd_y`."""
        columns = {name: self.mean(self.episodes[name]) for name in ("simulations", "bounces")}
        if self.task == "hole":
            return pd.DataFrame(columns | {"p_in": self.mean(self.chance_of_in())})
        answers = self.episodes["response"].astype(float)
        mean = self.mean(answers)
        sd = np.sqrt(self.mean((answers - mean[self.stimulus]) ** 2))
        return pd.DataFrame(columns | {"mean_y": mean, "sd_y": self.response.paddle_sd(sd)})


def observe(
    agents: Sequence[Agent],
    settings: Settings,
    stimuli: TrialSet,
    seed: int,
    repeats: int | None = None,
) -> list[Behaviour]:
    """Run each agent `repeats` times on every stimulus: by default about 400,000 times in all."""
    if repeats is None:
        repeats = int(np.clip(_EPISODES_IN_ALL // len(stimuli), *_REPEATS))
    count = check_count("repeats", repeats, 2, MAX_EPISODES // len(stimuli)) * len(stimuli)
    stream = Stream(seed, "evaluate")
    order = shuffled_rounds(len(stimuli), stream, 0, count)
    evaluations = evaluate_all(agents, settings.replace(trials=stimuli), count, stream)
    return [
        Behaviour(settings.task, stimuli, evaluation.episodes, order, response_of(agent))
        for agent, evaluation in zip(agents, evaluations, strict=True)
    ]


def response_of(agent: Agent) -> Response:
    """The [response] table of an agent that comes from a model file, or else the plain one."""
    response = getattr(agent, "response", None)
    return response if isinstance(response, Response) else Response()
