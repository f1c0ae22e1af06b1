"""How much more a chosen set of 40 stimuli tells two agents apart than a random set does."""

import pandas as pd

import ballgym

CONTRASTS = [
    ("hole", "sprt:2", "fixed:3"),
    ("hole", "sprt:1", "sprt:3"),
    ("hole", "sprt:2", "sprt:3"),
    ("hole", ballgym.InternalModel(), ballgym.InternalModel(bounce_kappa=10)),
    ("red-green", "sprt:2", "fixed:3"),
    ("red-green", "sprt:1", "sprt:3"),
]


def main():
    rows = []
    for task, agent, rival in CONTRASTS:
        contrast = ballgym.design(agent, rival, task=task).contrast
        row = {
            "task": task,
            "agents": " against ".join(contrast.agents),
            "information": contrast.information,
            "information_random": contrast.information_random,
            "ratio": contrast.information / contrast.information_random,
        }
        rows.append(row)
    print(pd.DataFrame(rows).to_string())


if __name__ == "__main__":
    main()
