"""Do people take more simulations when unsure, and which policy are they nearest to?"""

import numpy as np

import ballgym
from ballgym.results import number, with_span
from benchmarks.common import RUNS, describe_machine, table
from benchmarks.likelihood import FITTED

COSTS = (0.002, 0.004, 0.007, 0.01, 0.02, 0.04)
TRAINED_AT = (0.007, 0.02)
RULES = ("fixed:1", "fixed:4", "sprt:1", "sprt:2", "sprt:3", "capped:3,6")


def ppo(task, cost):
    """Return the folder of a PPO run on the evidence, which is trained if it is not there."""
    folder = RUNS / f"question-{task}-{cost}"
    if not folder.exists():
        ballgym.train(folder, task=task, cost=cost, observation="evidence", progress=True)
    return folder


def implied_cost(score):
    """Return one simulation's ms, and their cost as a share of what a right answer gained.

    A right answer earned 100 points, falling to 0 from 0.3 s to 2 s, and a wrong one lost 10.
    A simulation's time is that of this agent's fit. Where a person lapses, deciding gains nothing.
    """
    people = score.people
    trials = score.trials.dropna()
    right = trials["response"] == people.task.truth(people.stimuli)[trials["stimulus_index"]]
    points = 100 * (1 - (trials["rt_ms"] - 300) / 1700).clip(0, 1)
    points_a_ms = 100 / 1700 * (right & trials["rt_ms"].between(300, 2000)).mean()
    stake = (points.mean() + 10) * (1 - score.tables["participants"]["lapse"].mean())
    # Within one stimulus, the model's times rise with its simulations by the time that one takes.
    draws = score.draws[["simulations", "rt_ms"]].astype(float)
    draws -= draws.groupby(score.draws["stimulus_index"]).transform("mean")
    ms = np.polyfit(draws["simulations"], draws["rt_ms"], 1)[0]
    return ms, ms * points_a_ms / stake


def simulations(score):
    return score.draws["simulations"].mean()


def red_green():
    """Print each agent's gain on smith2017."""
    scores = {f"`{name}`": ballgym.score(name, "smith2017") for name in RULES}
    scores |= {f"`optimal`, {c}": ballgym.score("optimal", "smith2017", cost=c) for c in COSTS}
    scores |= {f"PPO, {c}": ballgym.score(ppo("red-green", c), "smith2017") for c in TRAINED_AT}
    rows = []
    for name, score in scores.items():
        gain = score.statistics["log_likelihood_gain"]
        lead = gain - scores["`sprt:2`"].statistics["log_likelihood_gain"]
        cells = [number(gain.value), with_span(lead.value, lead.interval, "+", 4)]
        costs = ["", ""]
        if name.startswith("`optimal"):
            costs = list(map(number, implied_cost(score), (0, 3)))
        rows.append([name, number(simulations(score), 1), *cells, *costs])
    table(["agent, cost", "simulations", "gain", "minus `sprt:2`", "ms each", "implied cost"], rows)


def when_unsure():
    """Print simulations and times in thirds of the trials, by the fitted model's certainty."""
    score = ballgym.score(FITTED, "smith2017")
    certainty = abs(score.predictions["p_red"].to_numpy() - 0.5)
    cuts = np.quantile(certainty[score.trials["stimulus_index"]], [1 / 3, 2 / 3])

    def by_third(trials, column):
        return trials.groupby(np.searchsorted(cuts, certainty[trials["stimulus_index"]]))[column]

    columns = [
        by_third(score.draws, "simulations").mean().round(1),
        by_third(score.draws, "rt_ms").median().round(),
        by_third(score.trials, "rt_ms").median().round(),
    ]
    thirds = ["least sure", "middle", "most sure"]
    table(["third", "simulations", "model, ms", "people, ms"], zip(thirds, *columns, strict=True))


def hole():
    """Print each agent's correlations with the 2015 means."""
    scores = {f"`{name}`": ballgym.score(name) for name in ("sprt:1", "sprt:2", "sprt:3")}
    scores |= {
        f"`optimal`, {c}": ballgym.score("optimal", cost=c) for c in (0.004, 0.01, 0.02, 0.05)
    }
    scores |= {"`optimal:informed`, 0.01": ballgym.score("optimal:informed", cost=0.01)}
    scores |= {"PPO, 0.01": ballgym.score(ppo("hole", 0.01))}
    rows = []
    for name, score in scores.items():
        rows.append([name, number(score.predictions["simulations"].mean(), 1)])
        for measure in ("choice_r", "rt_r"):
            lead = score.statistics[measure] - scores["`sprt:2`"].statistics[measure]
            rows[-1] += [number(score[measure]), with_span(lead.value, lead.interval, "+")]
    table(
        ["agent, cost", "simulations", "choice r", "minus `sprt:2`", "RT r", "minus `sprt:2`"], rows
    )


if __name__ == "__main__":
    describe_machine()
    red_green()
    when_unsure()
    hole()
