"""Choosing and fitting a model of simulation, a stopping rule and a response model.

These words build on each other:

- A *policy* is a stopping rule with all its parameters set, such as `sprt:3`. A *family* is a set
  of policies, such as every SPRT, and a *candidate* is a family with a model of simulation.
- A *strategy* is a policy for each condition. A *hypothesis* says which strategies people follow.
- A *component* is a fitted hypothesis, as one part of the posterior.
- A *simulation* is one that a person runs, and it casts a *vote*. Its *work* is its bounces and
  seconds. *Rollouts* are the many that we run, to learn the probability of each vote.
- A *nat* is one unit of natural log probability.

The modules:

- What is fitted: a `candidates.Candidate` pairs a model with one of the `families` of `policies`.
- `driver` fits every candidate on every fold, by one of two objectives.
- `means` is least squares on each stimulus's means. It uses `least_squares` and `lattice`.
- `trials` is the likelihood of single timed choices. `search` finds who follows which policy,
  `compass` moves the model's parameters, and `noise` lets those differ by condition. The likely
  hypotheses become `components` of a `mixture`, which `posterior` reports.
- `confounds` and `effect_check` look for what a study cannot show.
- `result` holds the outcome, and `sentences` and `held_out` put it into words.
"""
