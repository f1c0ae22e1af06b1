"""Choosing and fitting a model of simulation, a stopping rule and a response model.

- What is fitted: a `candidates.Candidate` pairs a model with one of the `families` of `policies`.
- `driver` fits every candidate on every fold, by one of two objectives.
- `means` is least squares on each stimulus's means. It uses `least_squares` and `lattice`.
- `trials` is the likelihood of single timed choices. `search` finds who follows which policy,
  `compass` moves the model's parameters, and `noise` lets those differ by condition. The likely
  hypotheses become `components` of a `mixture`, which `posterior` reports.
- `confounds` and `effect_check` look for what a study cannot show.
- `result` holds the outcome, and `sentences` puts it into words.
"""
