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

if __name__ == "__main__":
    rows = [ballgym.design(one, other, task=task).to_json() for task, one, other in CONTRASTS]
    table = pd.DataFrame(rows).drop(columns=["n", "predictions"])
    print(table.assign(ratio=table["information"] / table["information_random"]).to_string())
