"""What a policy is measured against: the best baselines, and the optimum for what it sees."""

from typing import Any

import pandas as pd

from ballgym.envs.settings import Settings
from ballgym.errors import InputError
from ballgym.evaluation.returns import Evaluation, evaluate_all
from ballgym.physics.streams import Stream
from ballgym.results import TableBlock
from ballgym.tasks.stimuli import Stimuli
from ballgym.threads import one_blas_thread
from ballgym_agents.loading import AgentSet
from ballgym_agents.runs import Run
from ballgym_agents.tuning import tuned_baselines

_OPTIMA = {"evidence": "optimal", "trajectory": "optimal:informed"}
_FIRST_LOOK_EPISODES = 50_000


@one_blas_thread()
def rivals(
    settings: Settings, seed: int, episodes: int, stream: Stream
) -> tuple[list[Evaluation], Evaluation | None]:
    """The best baseline of each kind, with the main one first, and any optimum that is a bound."""
    agents = AgentSet([], seed, settings.keywords() | {"task": settings.task})
    del agents.given["observation"]  # Each has its own.
    roles = tuned_baselines(agents).roles
    # Unlike a run, an optimum cannot learn a file's stimuli by heart from their trajectories.
    by_heart = settings.observation != "evidence" and isinstance(settings.trials, Stimuli)
    bound = [r for r in roles if str(r) == _OPTIMA.get(settings.observation) and not by_heart]
    best = [rule for rule, role in roles.items() if role.startswith("best")]
    found = evaluate_all([*map(agents.player, best + bound)], settings, episodes, stream)
    return found[: len(best)], found[-1] if bound else None


def standing(
    own: Evaluation, baseline: Evaluation | None, target: Evaluation | None
) -> dict[str, Any]:
    """An agent's figures, and its paired differences from two rivals. The target's is regret."""
    figures: dict[str, Any] = dict(zip(("return", "return_se"), own.mean_return, strict=True))
    figures |= {name: getattr(own, name) for name in ("accuracy", "simulations", "in_sample")}
    for role, rival in {"baseline": baseline, "target": target}.items():
        values = (rival.player.name, *own.minus(rival)) if rival else (None,) * 3
        figures |= dict(zip((role, f"minus_{role}", f"minus_{role}_se"), values, strict=True))
    return figures | {"regret": target and -figures["minus_target"]}


def first_look(run: Run) -> tuple[dict[str, Any], TableBlock]:
    """A run beside its best baseline and optimum, on episodes that serve for nothing else."""
    agents = AgentSet([run], run.seed, {"model": run.settings.model})
    episodes = _FIRST_LOOK_EPISODES, Stream(2**32 + run.seed, "tune")
    (own,) = evaluate_all(agents.players, agents.settings, *episodes)
    try:
        baselines, target = rivals(own.settings, run.seed, *episodes)
        note = "Its regret is {:.4f} ± {:.4f}.".format(*target.minus(own)) if target else ""
    except InputError as error:  # The run is sound, even where no baseline can be tuned.
        baselines, target, note = [], None, str(error)
    best = max(baselines, key=lambda each: each.mean_return, default=None)
    shown = {
        "trained, in-sample" if own.in_sample else "trained": own,
        "best baseline": best,
        "optimum": target,
    }
    table = pd.DataFrame(
        [
            (e.player.name, role, e.mean_return.mean, e.simulations)
            for role, e in shown.items()
            if e
        ],
        columns=["agent", "role", "return", "simulations"],
    )
    title = f"{len(own.episodes):,} fresh episodes, at cost {own.settings.cost:g}"
    figures = {name: x for name, x in standing(own, best, target).items() if x is not None}
    return figures, TableBlock("first_look", title, table, note=note)
