"""The names under which a fit reports what differs between conditions."""

NOTHING = "nothing"
RULE = "rule"
NOISE = "noise"
"""As a cause, the model's noise. As a measure, the share of votes that are for the wrong answer."""
SIMULATIONS = "mean_simulations"
"""The measure that shows a change of rule."""

SURE = 0.95
"""The probability above which a fit states something as a finding."""

ORDER = "order"
STIMULI = "stimuli"
