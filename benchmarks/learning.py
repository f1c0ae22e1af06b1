"""What each algorithm learns with default settings, on 100,000 unseen, paired episodes."""

import ballgym
from ballgym.physics.streams import Stream
from ballgym.tasks.box.designs import HAMRICK2015
from ballgym.tasks.sources import episode_trials
from benchmarks.common import describe_machine, table, trained

SEEDS = [0, 1, 2]


def show(runs):
    def paired(run, role):
        return f"{run[f'minus_{role}']:+.4f} ± {run[f'minus_{role}_se']:.4f} ({run[role]})"

    table(
        [
            "algorithm",
            "sees",
            "seed",
            "return",
            "simulations",
            "minus the baseline",
            "minus the target",
        ],
        [
            (
                *(run["algo"].upper(), run["observation"], run["seed"]),
                *(f"{run['return']:.4f}", f"{run['simulations']:.2f}"),
                *(paired(run, "baseline"), paired(run, "target")),
            )
            for each in runs
            for run in each.to_dict("records")
        ],
    )


def main():
    describe_machine()
    show(
        [trained(observation=["trajectory", "evidence"], seed=SEEDS), trained(algo=["a2c", "dqn"])]
    )
    catching = trained(task="catch", seed=SEEDS)
    show([catching, trained(task="catch", algo=["a2c", "dqn"])])

    bounces = episode_trials(HAMRICK2015, Stream(0, "evaluate"), 0, 100_000).true_bounces
    samples = [ballgym.evaluate(folder).episodes["simulations"] for folder in catching["folder"]]
    table(
        ["PPO's seed", "samples at 0 bounces", "at 1", "at 2"],
        [
            (seed, *(f"{own[bounces == n].mean():.1f}" for n in range(3)))
            for seed, own in zip(SEEDS, samples, strict=True)
        ],
    )


if __name__ == "__main__":
    main()
