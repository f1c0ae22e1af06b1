"""Can a two-choice task be answered without simulating?"""

from dataclasses import asdict, dataclass
from typing import Unpack

import pandas as pd
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits

from ballgym.envs.core import Episodes
from ballgym.envs.pool import Pool
from ballgym.envs.settings import EnvKeywords, Settings
from ballgym.errors import InputError, checks_keywords
from ballgym.evaluation.returns import Estimate
from ballgym.physics.streams import Stream
from ballgym.progress import progress_bar
from ballgym.results import Block, Result, TableBlock
from ballgym.threads import one_blas_thread, one_torch_thread

_UPDATES, _BATCH, _WIDTH, _LEARNING_RATE = 3000, 512, 64, 0.01


@dataclass(frozen=True, repr=False)
class Audit(Result):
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

    @property
    def blocks(self) -> list[Block]:
        verdict = "can be partly" if self.gives_answer_away else "cannot be"
        note = f"By this classifier, the task {verdict} answered without simulating."
        title = "A classifier on the first observation alone"
        return [TableBlock("audit", title, pd.DataFrame([asdict(self)]), note=note)]


@checks_keywords
@one_blas_thread()
def audit(
    *,
    seed: int = 0,
    progress: bool = False,
    **env: Unpack[EnvKeywords],
) -> Audit:
    """Train a classifier on the first observations of "train" episodes, and test it on others.

    With a stimulus file, both hold the same stimuli, as they do for an agent: so answers that can
    be learnt by heart count as given away. The other keywords are the env's.
    """
    settings = Settings.of(**env)
    if not settings.task.answer.by_votes:
        raise InputError(
            f"audit is for tasks with two choices: in the {settings.task} task an answer with no "
            "sample always misses."
        )
    with one_torch_thread(), torch.random.fork_rng([]):
        classifier = _trained(*_first_observations(settings, Stream(seed, "train")), seed, progress)
        inputs, answers = _first_observations(settings, Stream(seed, "evaluate"))
        right = ((classifier(inputs) > 0) == (answers > 0)).double().numpy().ravel()
    share = float(answers.double().mean())
    return Audit(settings.observation, *Estimate.of(right), max(share, 1 - share), len(right))


def _first_observations(settings: Settings, stream: Stream) -> tuple[torch.Tensor, torch.Tensor]:
    pool = Pool(settings, stream)
    inputs, answers = Episodes(pool, pool.size).observations, pool.trials["target"]["low"].copy()
    return torch.tensor(inputs).float(), torch.tensor(answers[:, None]).float()


def _trained(inputs: torch.Tensor, answers: torch.Tensor, seed: int, progress: bool) -> nn.Module:
    """A network that gives the log odds of yes."""
    torch.manual_seed(seed % 2**64)
    hidden = nn.Linear(inputs.shape[1], _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH), nn.ReLU()
    network = nn.Sequential(*hidden, nn.Linear(_WIDTH, 1))
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, _UPDATES)
    with progress_bar("Auditing", _UPDATES, show=progress) as advance:
        for batch in torch.randint(len(inputs), (_UPDATES, _BATCH)):
            optimiser.zero_grad()
            log_odds = network(inputs.index_select(0, batch))
            binary_cross_entropy_with_logits(log_odds, answers[batch]).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            schedule.step()
            advance(1)
    return network
