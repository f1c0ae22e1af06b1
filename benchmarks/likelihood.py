"""The likelihood's figures: the whole fit to smith2017, its speed beside PyDDM, and its scaling.

Name some of `whole`, `beside_pyddm` and `scaling` to run only those.
"""

import sys
import time
import tracemalloc

import numpy as np

import ballgym
from ballgym.fitting.candidates import choose_candidates
from ballgym.fitting.trials import TrialsObjective
from ballgym.papers import smith2017
from ballgym.papers.candidates import default_candidates
from ballgym.parameters import field_values
from ballgym.results import with_span
from ballgym.scoring.resampling import Bootstrap
from ballgym.scoring.timed import TimedChoices
from benchmarks.common import RUNS, describe_machine, table

FITTED = RUNS / "smith2017.toml"
PEOPLE_FOR_PYDDM = ("e1p001", "e1p002")


def timed(work, *arguments, **keywords):
    """Return a call's result, and the CPU seconds that it took."""
    started = time.process_time()
    return work(*arguments, **keywords), time.process_time() - started


def whole():
    """Print the default fit to smith2017, and store its model file."""
    ballgym.score("sprt:2", "smith2017")  # Compiles.
    fit, seconds = timed(ballgym.fit, "smith2017")
    RUNS.mkdir(parents=True, exist_ok=True)
    fit.file.write(FITTED)
    fit.write_report(RUNS / "smith2017")
    print((RUNS / "smith2017/rivals.csv").read_text(), fit.policies, fit.chosen_by_fold)
    print(f"{fit}\n\nThe whole fit took {seconds:.0f} CPU seconds.\n")

    # The response model was settled on every second group, from the first. These are the others.
    people = fit.held_out.people
    answered = fit.held_out.trials.dropna()
    groups = people.stimuli.group
    set_aside = np.isin(groups, np.unique(groups)[1::2])
    by_stimulus = answered.groupby("stimulus_index")["log_likelihood_gain"].agg(["sum", "size"])
    gain = Bootstrap(people.stimuli, 0).ratio(*(by_stimulus.to_numpy().T * set_aside))
    print(f"Gain on the groups that were set aside: {with_span(gain.value, gain.interval)}")


def single_fit(people, rival=None):
    """Return the CPU seconds of one fit of SPRT, or of a rival, with the noise held."""
    noise = field_values(people.task.default_model)
    (candidate,) = choose_candidates(default_candidates(people), people, ["sprt"], None, noise)
    objective = TrialsObjective(TimedChoices(people, people.task, 0, ballgym.Response(), 2.5))
    everything = np.ones(len(people.stimuli), bool)
    fit, seconds = timed(objective.fit, candidate, everything, None)
    return timed(objective.fit_rival, rival, everything, fit)[1] if rival else seconds


def beside_pyddm():
    """Time PyDDM at its defaults, one person at a time. It is handed the model's log odds."""
    import pyddm

    people = ballgym.load_people(smith2017.SOURCE.folder(), where={"participant": PEOPLE_FOR_PYDDM})
    votes = ballgym.simulate(people.stimuli, 2000).set_index("stimulus")
    log_odds = np.log((votes["p_red"] + 0.01) / (votes["p_green"] + 0.01))
    frame = (
        people.to_pyddm()
        .dropna(subset="rt")
        .assign(log_odds=lambda rows: rows["stimulus"].map(log_odds))
    )
    theirs = 0
    for _, trials in frame.groupby("participant_id"):
        model = pyddm.gddm(
            drift=lambda gain, log_odds: gain * log_odds,
            bound="bound",
            nondecision="delay",
            parameters={"gain": (0, 3), "bound": (0.2, 2), "delay": (0, 0.5)},
            conditions=["log_odds"],
            T_dur=2.6,
        )
        sample = pyddm.Sample.from_pandas_dataframe(
            trials[["rt", "choice", "log_odds"]], "rt", "choice"
        )
        theirs += timed(model.fit, sample, verbose=False)[1]
    single_fit(people, "diffusion")  # Compiles.
    seconds_by_fit = {
        "PyDDM": theirs,
        "SPRT, with its rollouts": single_fit(people),
        "diffusion": single_fit(people, "diffusion"),
    }
    rows = [
        (name, f"{seconds:.2f}", f"{theirs / seconds:.0f}")
        for name, seconds in seconds_by_fit.items()
    ]
    table([f"one fit to {len(frame)} trials", "CPU seconds", "times PyDDM's speed"], rows)


def scaling():
    """Time a score and a fit of ever more simulated people, who answer 120 stimuli each."""
    vary = {"base_ms": 0.4, "simulation_ms": 0.3}
    response = {"beta_ms": [200, 50, 1, 1], "lapse": 0.2}
    stimuli = smith2017.SOURCE.people().stimuli.take(np.arange(120) * 408 // 120)
    rows = []
    for count in (10, 100, 1000, 3334):
        made_up = ballgym.export(
            "sprt:2", stimuli, participants=count, vary=vary, response=response, deadline=2.5
        )
        people = ballgym.load_people(made_up.responses, stimuli)
        _, scoring = timed(ballgym.score, "sprt:2", people)
        fitting = ""
        megabytes = ""
        if count <= 1000:
            fitting = f"{single_fit(people):.1f}"
            tracemalloc.start()
            single_fit(people)
            megabytes = f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f}"
            tracemalloc.stop()
        rows.append((f"{len(people.trials):,}", f"{scoring:.1f}", fitting, megabytes))
    # The first row only compiles.
    table(["trials", "score, CPU s", "one fit, CPU s", "one fit, peak MB"], rows[1:])


if __name__ == "__main__":
    describe_machine()
    for part in (whole, beside_pyddm, scaling):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
