"""What a policy is measured against: the best simple rules, and the optimum for what it sees."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ballgym.envs.observations import View
from ballgym.envs.settings import Settings
from ballgym.errors import InputError
from ballgym.evaluation.returns import Evaluation
from ballgym.evaluation.running import evaluate_all
from ballgym.physics.streams import Stream
from ballgym.results import TableBlock
from ballgym.tasks.stimuli import Stimuli
from ballgym.threads import one_blas_thread
from ballgym_agents.baselines import Baseline, Baselines, tuned_baselines
from ballgym_agents.loading import open_agent
from ballgym_agents.roster import make_roster
from ballgym_agents.runs import Run
from ballgym_agents.tuning import Tuning, have_one_answer

_FIRST_LOOK_EPISODES = 50_000


@dataclass(frozen=True)
class Rivals:
    """The evaluations that a policy's is set against. Any can be missing.

    Attributes:
        best_rule: The simple rule that earned most on the "tune" episodes.
        baseline: The best symmetric SPRT or, if the answer is a place, the best fixed-N. With
            several scenes it is the best simple rule.
        wald: Wald's test, in a two-choice task.
        target: The optimum that the policy cannot beat.
        on_the_evidence: If there is no such optimum, the one that sees only the evidence.
        note: A sentence that says why there is no `target`, if there is none.
    """

    best_rule: Evaluation | None = None
    baseline: Evaluation | None = None
    wald: Evaluation | None = None
    target: Evaluation | None = None
    on_the_evidence: Evaluation | None = None
    note: str = ""


@one_blas_thread()
def rivals(settings: Settings, seed: int, episodes: int, stream: Stream) -> Rivals:
    """Tune the rivals of a policy with these settings, and run them on the stream's episodes."""
    baselines = tuned_baselines(Tuning(settings, seed))
    optimum = _upper_bound(baselines, settings)
    wald = next((rule for rule in baselines.rules if rule.name == "wald"), None)
    lesser = None if optimum else baselines.optimum_for(View(settings.task, "evidence"))
    note = baselines.describe_missing_optima([View.of(settings)])
    if optimum is None and not note:
        note = "It has no regret, since it can learn these stimuli's answers and an optimum cannot."
    wanted = [baselines.best_rule, baselines.reference, wald, optimum, lesser]
    players = {baseline.name: baseline.player for baseline in wanted if baseline}
    evaluations = evaluate_all(list(players.values()), settings, episodes, stream)
    by_name = {evaluation.player.name: evaluation for evaluation in evaluations}
    return Rivals(
        best_rule=by_name[baselines.best_rule.name],
        baseline=by_name[baselines.reference.name],
        wald=by_name.get("wald"),
        target=by_name[optimum.name] if optimum else None,
        on_the_evidence=by_name[lesser.name] if lesser else None,
        note=note,
    )


def _upper_bound(baselines: Baselines, settings: Settings) -> Baseline | None:
    """Return the optimum that no policy with these settings can beat, if there is one."""
    # Unlike a run, an optimum cannot learn a file's stimuli, or their one answer, by heart.
    sees_the_trial = settings.observation not in ("evidence", "latest")
    can_learn_by_heart = sees_the_trial and isinstance(settings.trials, Stimuli)
    if can_learn_by_heart or have_one_answer(settings.task, settings.trials):
        return None
    return baselines.optimum_for(View.of(settings))


def standing(evaluation: Evaluation, against: Rivals) -> dict[str, Any]:
    """Return an agent's figures, and its paired difference from each rival.

    Its regret is how far it falls short of the target. The figures of a missing rival are None.
    """
    mean_return = evaluation.mean_return
    figures: dict[str, Any] = {
        "return": mean_return.mean,
        "return_se": mean_return.se,
        "accuracy": evaluation.accuracy,
        "simulations": evaluation.simulations,
        "in_sample": evaluation.in_sample,
        **_difference("best_rule", evaluation, against.best_rule),
        **_difference("baseline", evaluation, against.baseline),
        **_difference("wald", evaluation, against.wald),
        **_difference("target", evaluation, against.target),
    }
    figures["regret"] = None if against.target is None else -figures["minus_target"]
    return figures


def _difference(role: str, evaluation: Evaluation, rival: Evaluation | None) -> dict[str, Any]:
    if rival is None:
        return {role: None, f"minus_{role}": None, f"minus_{role}_se": None}
    lead = evaluation.minus(rival)
    return {role: rival.player.name, f"minus_{role}": lead.mean, f"minus_{role}_se": lead.se}


def first_look(run: Run) -> tuple[dict[str, Any], TableBlock]:
    """Return a run's figures and its closing table, from episodes that serve for nothing else."""
    roster = make_roster([open_agent(run)], {"model": run.settings.model}, run.seed)
    stream = Stream(2**32 + run.seed, "tune")  # No run has this seed, so none was tuned on it.
    (trained,) = evaluate_all(roster.players, roster.settings, _FIRST_LOOK_EPISODES, stream)
    try:
        against = rivals(trained.settings, run.seed, _FIRST_LOOK_EPISODES, stream)
        note = _describe_leads(trained, against)
    except InputError as error:  # The run is sound, even where no baseline can be tuned.
        against = Rivals()
        note = str(error)

    figures = standing(trained, against)
    known = {name: value for name, value in figures.items() if value is not None}
    title = f"{len(trained.episodes):,} fresh episodes, at cost {trained.settings.cost:g}"
    return known, TableBlock("first_look", title, _closing_table(trained, against), note=note)


def _closing_table(trained: Evaluation, against: Rivals) -> pd.DataFrame:
    by_role = {
        "trained, in-sample" if trained.in_sample else "trained": trained,
        "best simple rule": against.best_rule,
    }
    if against.wald is not against.best_rule:
        by_role["Wald's test"] = against.wald
    if against.baseline is not against.best_rule:
        by_role["baseline"] = against.baseline
    by_role["optimum"] = against.target
    by_role["optimum on the evidence"] = against.on_the_evidence
    rows = [
        (evaluation.player.name, role, evaluation.mean_return.mean, evaluation.simulations)
        for role, evaluation in by_role.items()
        if evaluation is not None
    ]
    return pd.DataFrame(rows, columns=["agent", "role", "return", "simulations"])


def _describe_leads(trained: Evaluation, against: Rivals) -> str:
    sentences = []
    if against.best_rule is not None:
        lead = trained.minus(against.best_rule)
        sentences.append(f"Its lead over the best simple rule is {lead.mean:+.4f} ± {lead.se:.4f}.")
    if against.target is not None:
        regret = against.target.minus(trained)
        sentences.append(f"Its regret is {regret.mean:.4f} ± {regret.se:.4f}.")
    return " ".join([*sentences, against.note]).strip()
