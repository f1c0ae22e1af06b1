"""The response model: the probability of a timed choice, and its fit to a group of people.

In one mental *simulation*, a person imagines the ball's path, and that casts a *vote* for yes or
no. A *policy* says when to stop simulating and answer, and a *strategy* is a policy for each
condition of a study. Log probabilities are natural logs, whose unit is the *nat*.

"Equation N" is always one of docs/likelihood.md. The modules build on each other in this order:

- `trials` and `terms` hold the data and the parameters.
- `process` turns parameters into each trial's log-likelihood, for any density.
- `timing`, `density` and `presses` are the density of a stopping rule, and draws from it.
  `rivals` and `diffusion` are densities that have no stopping rule.
- `estimate`, `newton` and `hierarchy` fit a process to people who differ from each other.
  `clustering` widens that fit's uncertainty, since the stimuli and the people are samples.
- `group` simulates and summarises fitted people, and `model` is what a model file stores of them.
"""
