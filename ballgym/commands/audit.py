"""Can a two-choice task be answered without simulating?"""

from dataclasses import asdict, dataclass
from typing import NamedTuple, Unpack

import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.nn.functional import cross_entropy

from ballgym.envs.core import Episodes
from ballgym.envs.pool import Pool
from ballgym.envs.settings import EnvKeywords, Settings
from ballgym.errors import InputError, checks_keywords
from ballgym.evaluation.returns import Estimate
from ballgym.physics.streams import Stream
from ballgym.progress import progress_bar
from ballgym.results import Block, Result, TableBlock
from ballgym.tasks.base import ChoiceTask
from ballgym.threads import one_blas_thread, one_torch_thread

_UPDATES = 3000
_BATCH_SIZE = 512
_WIDTH = 64
_LEARNING_RATE = 0.01
_TOLERATED_GAIN = 0.02


@dataclass(frozen=True, repr=False)
class Audit(Result):
    """The classifier's `accuracy`, beside chance and that of always giving the commoner answer."""

    observation: str
    accuracy: float
    accuracy_se: float
    commoner_answer: float
    episodes: int
    chance: float

    @property
    def gives_answer_away(self) -> bool:
        """Whether a first observation is worth two points of accuracy over chance."""
        return self.accuracy > self.chance + _TOLERATED_GAIN

    @property
    def blocks(self) -> list[Block]:
        verdict = "can be partly" if self.gives_answer_away else "cannot be"
        note = f"By this classifier, the task {verdict} answered without simulating."
        title = "A classifier on the first observation alone"
        return [TableBlock("audit", title, pd.DataFrame([asdict(self)]), note=note)]


class _Examples(NamedTuple):
    """Each episode's first observation, and its right answer: 0 or 1, or the scene to pick."""

    observations: torch.Tensor
    answers: torch.Tensor


@checks_keywords
@one_blas_thread()
def audit(
    *,
    seed: int = 0,
    progress: bool = False,
    **env: Unpack[EnvKeywords],
) -> Audit:
    """Train a classifier on the first observations of "train" episodes, and test it on others.

    With a stimulus file, both hold the same stimuli, as they do for an agent. So answers that can
    be learnt by heart count as given away. The other keywords are the env's.
    """
    settings = Settings.of(**env)
    if not isinstance(settings.task, ChoiceTask):
        raise InputError(
            f"audit is for tasks with two choices: in the {settings.task} task an answer with no "
            "sample always misses."
        )
    answer_count = max(settings.scenes, 2)
    with one_torch_thread(), torch.random.fork_rng([]):
        torch.manual_seed(seed % 2**64)
        classifier = _train(_examples(settings, Stream(seed, "train")), answer_count, progress)
        test = _examples(settings, Stream(seed, "evaluate"))
        is_right = classifier(test.observations).argmax(dim=1) == test.answers
    accuracy = Estimate.of(is_right.double().numpy())
    return Audit(
        observation=settings.observation,
        accuracy=accuracy.mean,
        accuracy_se=accuracy.se,
        commoner_answer=int(test.answers.bincount().max()) / len(test.answers),
        episodes=len(test.answers),
        chance=1 / answer_count,
    )


def _examples(settings: Settings, stream: Stream) -> _Examples:
    pool = Pool(settings, stream)
    core = Episodes(pool, pool.size)
    is_yes = core.targets["low"] > 0
    answers = is_yes[:, 0] if settings.scenes == 1 else is_yes.argmax(axis=1)
    return _Examples(torch.tensor(core.observations), torch.tensor(answers.astype(np.int64)))


def _train(examples: _Examples, answer_count: int, progress: bool) -> nn.Module:
    """Return a multilayer perceptron that has been trained to give the logit of each answer."""
    network = nn.Sequential(
        nn.Linear(examples.observations.shape[1], _WIDTH),
        nn.ReLU(),
        nn.Linear(_WIDTH, _WIDTH),
        nn.ReLU(),
        nn.Linear(_WIDTH, answer_count),
    )
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, _UPDATES)
    batches = torch.randint(len(examples.answers), (_UPDATES, _BATCH_SIZE))
    with progress_bar("Auditing", _UPDATES, show=progress) as advance:
        for batch in batches:
            logits = network(examples.observations.index_select(0, batch))
            loss = cross_entropy(logits, examples.answers[batch])
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            schedule.step()
            advance(1)
    return network
