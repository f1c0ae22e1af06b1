"""Agents that see where simulations land, aim or remember: the tables in docs/findings/samples.md.

Any run that the folder lacks is trained first. The section on Smith & Vul downloads their data.
"""

import argparse
import itertools
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import ballgym
from ballgym.scoring.resampling import Bootstrap, correlation, group_folds, stitch
from ballgym.tasks.models import PRESETS
from benchmarks.common import RUNS, describe_machine, table
from benchmarks.learning import CASES, SEEDS, train_once

COSTS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.15)
NOISE_FACTORS = (0.5, 0.7, 1, 1.5)
CHOICE_MEASURES = ("choice_r", "rt_r", "rt_r_within_bounces")

SMITH_VUL = "smith-vul2013"
SMITH_VUL_COST = 0.05
WITHOUT_A_PRIOR = replace(PRESETS[SMITH_VUL], prior_sd=None)


def train_seeds(folder, case, keywords):
    """Return a case's run for each seed, by its name in the tables."""
    runs = {}
    for seed in SEEDS:
        run, _ = train_once(folder / f"{case}-seed{seed}", seed, keywords)
        runs[f"PPO, seed {seed}"] = run
    return runs


def default_runs(folder, case):
    """Return the runs of one of the cases in `benchmarks.learning`."""
    keywords, _ = CASES[case]
    return train_seeds(folder, case, keywords)


def print_returns(agents, rivals, **env):
    """Print the return of each agent and rival, with its paired lead over each rival."""
    evaluations = {name: ballgym.evaluate(name, **env) for name in rivals}
    evaluations |= {name: ballgym.evaluate(agent) for name, agent in agents.items()}
    rows = []
    for name, evaluation in evaluations.items():
        leads = [evaluation.minus(evaluations[rival]) for rival in rivals]
        rows.append(
            [
                name,
                f"{evaluation.mean_return.mean:.4f}",
                *(f"{lead.mean:+.4f} ± {lead.se:.4f}" for lead in leads),
                f"{evaluation.accuracy:.3f}",
                f"{evaluation.simulations:.1f}",
            ]
        )
    lead_headers = [f"minus {rival}" for rival in rivals]
    table(["agent", "return", *lead_headers, "accuracy", "simulations"], rows)


def with_interval(statistic):
    """Return a paired difference and its 95% interval, as text."""
    low, high = statistic.interval
    return f"{statistic.value:+.3f} [{low:+.3f}, {high:+.3f}]"


def landings(folder):
    """Print what it earns to see where the simulations land."""
    print_returns(default_runs(folder, "hole-samples"), ["optimal", "margin"])


def votes_or_margins(folder):
    """Print how like the people of Hamrick et al. an agent on votes is, and one on margins."""
    pairs = {"rules": (ballgym.score("wald"), ballgym.score("margin"))}
    on_votes = default_runs(folder, "hole-evidence")
    on_margins = default_runs(folder, "hole-samples")
    for name in on_votes:
        pairs[name] = (ballgym.score(on_votes[name]), ballgym.score(on_margins[name]))
    pairs["rules, cost and noise chosen"] = (score_rule("wald"), score_rule("margin"))

    keywords = {"observation": "samples", "cost": (min(COSTS), max(COSTS))}
    any_cost, _ = train_once(folder / "hole-samples-any-cost-seed0", 0, keywords)
    pairs["optimal and PPO, cost chosen"] = (
        score_policy("optimal", "optimal"),
        score_policy("PPO", any_cost),
    )

    rows = []
    for (name, (votes, margins)), measure in itertools.product(pairs.items(), CHOICE_MEASURES):
        difference = with_interval(votes.statistics[measure] - margins.statistics[measure])
        rows.append([name, measure, f"{votes[measure]:.3f}", f"{margins[measure]:.3f}", difference])
    table(["agents", "measure", "votes", "margins", "votes minus margins"], rows)


def noisier_model(factor):
    """Return the default model with each SD multiplied by `factor`. A kappa is about 1 / SD²."""
    model = PRESETS["default"]
    return replace(
        model,
        position_sd=model.position_sd * factor,
        heading_kappa=model.heading_kappa / factor**2,
        drift_kappa=model.drift_kappa / factor**2,
        bounce_kappa=model.bounce_kappa / factor**2,
    )


def score_rule(rule):
    """Return a rule's score, with its cost and its noise chosen by cross-validation."""
    scores = {}
    for cost, factor in itertools.product(COSTS, NOISE_FACTORS):
        score = ballgym.score(rule, cost=cost, model=noisier_model(factor))
        scores[f"{rule}, cost {cost}, noise {factor}"] = score
    return choose_by_fold(scores)


def score_policy(name, policy):
    """Return a policy's score, with its cost chosen by cross-validation."""
    scores = {f"{name}, cost {cost}": ballgym.score(policy, cost=cost) for cost in COSTS}
    return choose_by_fold(scores)


def choose_by_fold(scores):
    """Return the score of predicting each fold by the candidate that best suits the other folds."""
    rows = []
    for name, score in scores.items():
        figures = [f"{score.statistics[measure].value:.3f}" for measure in CHOICE_MEASURES]
        rows.append([name, f"{score.predictions['simulations'].mean():.1f}", *figures])
    table(["candidate", "simulations", *CHOICE_MEASURES], rows)

    folds = group_folds(ballgym.load_people().stimuli, seed=0)
    tables = []
    for fold in np.unique(folds):
        likenesses = {name: likeness(score, folds != fold) for name, score in scores.items()}
        chosen = max(likenesses, key=likenesses.get)
        print(f"Fold {fold} is predicted by {chosen}.\n")
        tables.append(scores[chosen].predictions)
    return ballgym.score(stitch(tables, folds))


def likeness(score, stimuli):
    """Return the sum of the squared correlations with people's choices and RTs on some stimuli."""
    people = score.people.means[stimuli]
    model = score.predictions[stimuli]
    weights = people["count"].to_numpy(float)
    correlations = [
        correlation(model[column].to_numpy(), people[column].to_numpy(), weights)
        for column in ("p_in", "rt_ms")
    ]
    return np.nansum(np.square(correlations))  # An agent that never simulates has no correlation.


def aiming(folder):
    """Print what it earns to place the paddle, and where the policies place it."""
    for cost in (0.01, 0.05):
        print(f"At a cost of {cost}:\n")
        runs = default_runs(folder, f"catch-aim-{cost}")
        print_returns(runs, ["optimal", "shrink"], task="catch", cost=cost)
        print_pulls(runs)


def print_pulls(runs):
    """Print how far the policies move the paddle from the samples' mean towards the centre."""
    episodes = pd.concat(
        [ballgym.evaluate(run).to_frame() for run in runs.values()], ignore_index=True
    )
    centre = episodes["height"] / 2
    offset = episodes["mean_y"] - centre
    episodes["pull"] = np.sign(offset) * (episodes["mean_y"] - episodes["answer"])
    episodes["way_out"] = pd.cut(abs(offset) / centre, [0, 0.25, 0.5, 0.75, 1])
    pulls = episodes.groupby("way_out", observed=True)[["pull", "simulations"]].mean()
    headers = ["the mean's way from the centre to the wall", "pull, px", "simulations"]
    table(headers, pulls.round(1).itertuples())


def centre_bias(folder):
    """Print the bias that reward alone gives a policy, beside that of Smith & Vul's people."""
    env = {"task": "catch", "trials": SMITH_VUL, "model": WITHOUT_A_PRIOR, "cost": SMITH_VUL_COST}
    runs = train_seeds(folder, f"smith-vul-{SMITH_VUL_COST}", {**env, "aim": True})
    print_returns(runs, ["optimal", "shrink"], **env)
    print_pulls(runs)

    scores = {"the paper's prior": ballgym.score("fixed:1", SMITH_VUL, model=SMITH_VUL)}
    agents = {"one sample": "fixed:1", "optimal": "optimal", "shrink": "shrink", **runs}
    for name, agent in agents.items():
        scores[name] = ballgym.score(agent, SMITH_VUL, model=WITHOUT_A_PRIOR, cost=SMITH_VUL_COST)
    print_paddles(scores)


def print_paddles(scores):
    """Print where people and agents put the paddle. The first agent is the others' reference."""
    reference = next(iter(scores.values()))
    people = reference.people
    bootstrap = Bootstrap(people.stimuli, seed=0)

    def error_of(score):
        means = score.predictions["mean_y"].to_numpy()
        return bootstrap.rmse(means, people.means["mean_y"].to_numpy())

    rows = [["people", *describe_paddles(people.means, people.stimuli), *[""] * 5]]
    for name, score in scores.items():
        rows.append(
            [
                name,
                *describe_paddles(score.predictions, people.stimuli),
                f"{error_of(score).value:.1f}",
                with_interval(error_of(score) - error_of(reference)),
                f"{score['mean_r']:.3f}",
                f"{score['sd_r']:.3f}",
                f"{score['log_likelihood_share']:.2f}",
            ]
        )
    headers = ["agent", "shift", "at 0, 1, 2 bounces", "SD, px", "RMSE, px", "minus the first's"]
    table([*headers, "mean r", "SD r", "log-likelihood share"], rows)


def describe_paddles(paddles, stimuli):
    """Return the shift to the centre, that at each count of bounces, and the paddles' mean SD."""
    mean_y = paddles["mean_y"].to_numpy()
    true_y = stimuli.true_y
    by_bounces = [stimuli.true_bounces == count for count in range(3)]
    return [
        f"{shift(true_y, mean_y):.0%}",
        ", ".join(f"{shift(true_y[alike], mean_y[alike]):.0%}" for alike in by_bounces),
        f"{paddles['sd_y'].mean():.0f}",
    ]


def shift(true_y, mean_y):
    """Return the share of the way from the ball's true place to the centre, by regression."""
    slope, _ = np.polyfit(true_y, mean_y, 1)
    return 1 - slope


SECTIONS = (landings, votes_or_margins, aiming, centre_bias)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression that chooses sections")
    parser.add_argument("--out", type=Path, default=RUNS / "learning", help="where the runs are")
    options = parser.parse_args(arguments)
    describe_machine()
    for section in SECTIONS:
        if re.search(options.only, section.__name__):
            print(f"## {section.__name__}\n")
            section(options.out)


if __name__ == "__main__":
    main()
