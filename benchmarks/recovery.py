"""Does a fit to means find the model behind the data? Ten simulated studies of the paper's size."""

import numpy as np
import pandas as pd

import ballgym
from ballgym.fitting.candidates import PHYSICS_NOISES
from ballgym.fitting.driver import best_of
from ballgym.fitting.means import means_objective
from ballgym.papers import hamrick2015
from ballgym.papers.candidates import HOLE
from ballgym.threads import one_blas_thread
from benchmarks.common import describe_machine, table

STUDIES = 10
# Unlike the default model, from which the search starts.
MODEL = ballgym.InternalModel(15, 100, 200_000, 70, edge_tolerance=15)
BETAS = {"b0": 684, "b1": 46, "b2": 64}


def recovered(threshold, seed):
    """Return what `fit` reports as its parameters, which its folds do not affect."""
    policy = {"threshold_in": threshold, "threshold_miss": threshold}
    agent = ballgym.ModelFile(MODEL, policy, {"beta_ms": list(BETAS.values())})
    simulated = ballgym.export(agent, participants=40, rt_noise=hamrick2015.LOG_RT_SD, seed=seed)
    fitter = means_objective(ballgym.load_people(simulated.responses, simulated.stimuli), seed)
    (fits,) = fitter.fit_parts(HOLE, [np.ones(len(simulated.stimuli), bool)])
    found = fitter.parameters(best_of(fits))
    found |= zip(BETAS, found["beta_ms"], strict=True)
    found["right"] = policy.items() <= found.items()
    found["right as SPRT"] = policy.items() <= fitter.parameters(fits["SPRT"]).items()
    return found


@one_blas_thread()
def main():
    describe_machine()
    names = ["edge_tolerance", *(noise.name for noise in PHYSICS_NOISES)]
    truth = BETAS | {name: getattr(MODEL, name) for name in names}
    for threshold in (2, 3):
        fits = pd.DataFrame(recovered(threshold, seed) for seed in range(STUDIES))
        counts = fits[["right", "right as SPRT"]].sum().to_dict()
        print(f"T = {threshold}: of {STUDIES} studies, the thresholds were {counts}\n")
        spread = fits[list(truth)].quantile([0.5, 0, 1]).map("{:,.0f}".format)
        table(
            ["parameter", "true", "median", "lowest", "highest"],
            [(name, f"{value:,.0f}", *spread[name]) for name, value in truth.items()],
        )
        as_sds = pd.DataFrame(
            {noise.name: fits[noise.name] ** noise.power for noise in PHYSICS_NOISES}
        )
        table(["r of the noises' SDs", *as_sds], as_sds.corr().round(2).reset_index().to_numpy())


if __name__ == "__main__":
    main()
