"""Running players on a fixed list of episodes, so that all meet the same trials and samples."""

from collections.abc import Sequence

import numpy as np

from ballgym.arrays import Records
from ballgym.envs.core import Episodes
from ballgym.envs.pool import Pool
from ballgym.envs.settings import Settings
from ballgym.envs.state import OUTCOME, TALLY
from ballgym.errors import check_count
from ballgym.evaluation.player import Player, play
from ballgym.evaluation.returns import Evaluation
from ballgym.physics.streams import Stream

EPISODES = 100_000
MAX_EPISODES = 10_000_000

_SLOTS = 2048
_IN_ANY_POOL = {"evidence", "latest"}
_EPISODE = np.dtype(
    [
        ("correct", np.bool_),
        ("simulations", np.int16),
        ("bounces", np.float32),
        ("response", np.float32),
        ("cost", np.float32),
        ("yes", np.int16),
        ("no", np.int16),
        ("mean_y", np.float32),
        ("standard_error", np.float32),
    ]
)
_SCENE = np.dtype([("simulations", np.int16), ("yes", np.int16), ("no", np.int16)])


def evaluate_all(
    players: Sequence[Player], settings: Settings, episodes: int, stream: Stream
) -> list[Evaluation]:
    """Run each player on the stream's first episodes, with the observation that it was made for."""
    check_count("episodes", episodes, 2, MAX_EPISODES)
    records = {player: np.empty(episodes, _EPISODE) for player in players}
    scenes = {player: np.empty((episodes, settings.scenes), _SCENE) for player in players}
    for observation, group in _by_pool(players).items():
        pool_settings = settings.seeing(observation)
        first = 0
        while first < episodes:  # A pool repeats its trials, so each block needs a new one.
            pool = Pool(pool_settings, stream, first)
            block = slice(first, first + pool.size)
            for player in group:
                _record(player, pool, records[player][block], scenes[player][block])
            first += pool.size

    evaluations = []
    for player in players:
        player_settings = settings.seeing(player.view.observation, aim=player.view.aim)
        evaluations.append(
            Evaluation(player, player_settings, stream, records[player], scenes[player])
        )
    return evaluations


def _by_pool(players: Sequence[Player]) -> dict[str, list[Player]]:
    """Group the players by the observation of the pool that serves them.

    Any pool can show the votes or the spread, so those need a pool only if no player sees more.
    That saves drawing the same trials twice, which is about a sixth of the time of the baselines.
    """
    richer = {player.view.observation for player in players} - _IN_ANY_POOL
    groups: dict[str, list[Player]] = {}
    for player in players:
        observation = player.view.observation
        if observation in _IN_ANY_POOL:
            observation = min(richer, default="evidence")
        groups.setdefault(observation, []).append(player)
    return groups


def _record(player: Player, pool: Pool, records: Records, scenes: Records) -> None:
    """Fill `records` and `scenes` with the pool's first episodes.

    It waits for the slowest of them. To take the first that end would favour short episodes.
    """
    core = Episodes(pool, min(_SLOTS, len(records)), player.view)
    outcomes = np.empty(len(records), OUTCOME)
    tallies = np.empty(scenes.shape, TALLY)
    scene_numbers = np.arange(core.view.scenes)
    is_done = np.zeros(core.count, bool)
    for ended in play(player, core, is_idle=is_done):
        slots = ended[~is_done[ended]]
        rows = core.slots["episode"][slots] - pool.first_episode
        # For records, `put` and `take` are several times faster than indexing.
        outcomes.put(rows, core.last_step.take(slots))
        cells = rows[:, np.newaxis] * len(scene_numbers) + scene_numbers
        tallies.put(cells, core.tallies.take(slots, axis=0))
        records["cost"][rows] = core.slots["spent"][slots]
        is_done[slots] = rows + core.count >= len(records)
        if is_done.all():
            break
        # A slot that is done plays its last episode again. Left to run on, the quick slots would
        # have two thirds more trials drawn, which is slow for a model that is written in Python.
        core.slots["episode"][ended[is_done[ended]]] -= core.count

    for name in ("correct", "simulations", "bounces", "response"):
        records[name] = outcomes[name]
    scenes["simulations"] = tallies["samples"]
    scenes["yes"] = tallies["yes"]
    scenes["no"] = tallies["no"]

    picked = outcomes["response"].astype(np.int64) if core.view.scenes > 1 else 0
    answered = tallies.take(np.arange(len(records)) * core.view.scenes + picked)
    records["yes"] = answered["yes"]
    records["no"] = answered["no"]
    samples = answered["samples"].astype(float)
    has_landings = core.view.evidence.tracks_landings
    variance_of_mean = answered["squared_deviations"] / np.maximum(samples * (samples - 1), 1)
    records["mean_y"] = answered["mean_y"] if has_landings else 0
    records["standard_error"] = np.sqrt(variance_of_mean) if has_landings else 0
