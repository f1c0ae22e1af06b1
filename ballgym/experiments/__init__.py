"""Experiments with people: choosing the stimuli, planning who sees what, and running the trials.

`design` and `random_stimuli` make stimuli. A `study` gives them to people in `blocks`, with
`counterbalancing`. Its `plan` adds practice, control trials and `instructions`, which makes each
person's `schedule`. `play` carries that out in a window, and `web` writes a page that does so in a
browser. Whatever depends on the kind of answer is in `answering`.
"""
