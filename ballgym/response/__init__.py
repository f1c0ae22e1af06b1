"""The response model: the probability of a timed choice, and its fit to a group of people.

docs/likelihood.md has the equations. The modules build on each other in this order:

- `trials` and `terms` hold the data and the parameters.
- `process` turns parameters into each trial's log-likelihood, for any density.
- `timing`, `density` and `presses` are the density of a stopping rule, and draws from it.
  `rivals` and `diffusion` are densities that have no stopping rule.
- `estimate`, `newton` and `hierarchy` fit a process to people who differ from each other.
  `clustering` widens that fit's uncertainty, since the stimuli and the people are samples.
- `group` simulates and summarises fitted people, and `model` is what a model file stores of them.
"""
