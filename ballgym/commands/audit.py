"""Can the hole task be answered without simulating?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ballgym.envs.core import Episodes
from ballgym.envs.pool import Pool, pool_size
from ballgym.envs.settings import Settings
from ballgym.errors import InputError
from ballgym.physics.streams import Stream
from ballgym.progress import progress_bar
from ballgym.scoring.evaluation import Estimate
from ballgym_agents.algorithms import one_thread

_UPDATES, _BATCH, _WIDTH, _LEARNING_RATE = 3000, 512, 64, 1e-2


@dataclass(frozen=True)
class Audit:
    """The classifier's `accuracy`, beside that of always giving the commoner answer."""

    observation: str
    accuracy: float
    accuracy_se: float
    commoner_answer: float
    episodes: int

    @property
    def gives_answer_away(self) -> bool:
        """Whether a first observation is worth two points of accuracy over a coin."""
        return self.accuracy > 0.52


def audit(*, seed: int = 0, progress: bool = False, **keywords: Any) -> Audit:
    """Train a classifier on the first observations of "train" episodes, and test it on others.

    With a stimulus file, both hold the same stimuli, as they do for an agent: so answers that can
    be learnt by heart count as given away. `keywords` are the env's.
    """
    settings = Settings.of(**keywords)
    if settings.task != "hole":
        raise InputError(
            "audit is for the hole task: in the catch task an answer with no sample always misses."
        )
    inputs, answers = _first_observations(settings, Stream(seed, "train"))
    with (
        one_thread(),
        torch.random.fork_rng(),
        progress_bar("Auditing", _UPDATES, show=progress) as advance,
    ):
        torch.manual_seed(seed % 2**64)
        network = torch.nn.Sequential(
            torch.nn.Linear(inputs.shape[1], _WIDTH),
            torch.nn.ReLU(),
            torch.nn.Linear(_WIDTH, _WIDTH),
            torch.nn.ReLU(),
            torch.nn.Linear(_WIDTH, 1),
        )
        optimiser = torch.optim.Adam(network.parameters())
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, _UPDATES)
        for batch in torch.randint(len(inputs), (_UPDATES, _BATCH)):
            optimiser.zero_grad()
            logits = network(inputs[batch])[:, 0]
            torch.autograd.backward(
                torch.binary_cross_entropy_with_logits(logits, answers[batch]).mean()
            )
            optimiser.step()
            schedule.step()
            advance(1)

    inputs, answers = _first_observations(settings, Stream(seed, "evaluate"))
    with torch.inference_mode():
        right = ((network(inputs)[:, 0] > 0) == (answers > 0)).numpy().astype(float)
    share_in = float(answers.mean())
    return Audit(settings.observation, *Estimate.of(right), max(share_in, 1 - share_in), len(right))


def _first_observations(settings: Settings, stream: Stream) -> tuple[torch.Tensor, torch.Tensor]:
    pool = Pool(settings, stream)
    observations = Episodes(pool, pool_size(settings)).observations
    return torch.from_numpy(observations), torch.from_numpy(np.array(pool.targets["goes_in"]))
