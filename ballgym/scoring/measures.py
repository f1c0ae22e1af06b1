"""The figures of a score: what each is called, and why it may be missing."""

from typing import NamedTuple


class Measure(NamedTuple):
    """A figure's label in a score's table, and the usual reason why it cannot be computed.

    An indented label is that of a baseline or a ceiling for the figure above it.
    """

    label: str
    why_null: str = ""


_ONE_GROUP = "there is only one group of stimuli, so none can be held out"
_NO_DESIGN = "the stimuli do not repeat a design of trial types"
_NO_CEILING = "too few people saw each stimulus, or their two halves do not agree"
_NO_CHOICES = "the choices do not vary, or there are under three stimuli"
_NO_TIMES = "none of the times, or there are too few groups of stimuli"
_NO_EFFORT = f"the agent's effort explains {_NO_TIMES}"
_NO_SPREAD = "too few people saw each stimulus, or the agent's paddle has no place or no spread"

MEASURES = {
    "log_likelihood": Measure("log-likelihood", _ONE_GROUP),
    "log_likelihood_baseline": Measure("  people only", _ONE_GROUP),
    "log_likelihood_gain": Measure("gain", _ONE_GROUP),
    "choice_r": Measure("choice r", _NO_CHOICES),
    "choice_r_one_simulation": Measure("  one simulation", _NO_CHOICES),
    "choice_r_cell_means": Measure("  table of cell means", _NO_DESIGN),
    "choice_ceiling": Measure("  ceiling", _NO_CEILING),
    "choice_rmse": Measure("choice RMSE"),
    "rt_r": Measure("RT r", _NO_EFFORT),
    "rt_r_bounces_only": Measure("  bounces alone", f"bounces explain {_NO_TIMES}"),
    "rt_r_effort_only": Measure("  without the covariates", _NO_EFFORT),
    "rt_r_covariates_only": Measure(
        "  the covariates alone", f"the covariates explain {_NO_TIMES}"
    ),
    "rt_r_true_path": Measure("  the true path", f"the true path explains {_NO_TIMES}"),
    "rt_r_one_simulation": Measure("  one simulation", f"one simulation explains {_NO_TIMES}"),
    "rt_r_cell_means": Measure("  table of cell means", _NO_DESIGN),
    "rt_ceiling": Measure("  ceiling", _NO_CEILING),
    "rt_r_within_bounces": Measure(
        "RT r within bounces", "the predicted times do not vary within a count of bounces"
    ),
    "rt_r_by_bounces": Measure(
        "  at each count, from 0 up",
        "too few stimuli have that many bounces, or their times do not vary",
    ),
    "beta_ms": Measure(
        "RT coefficients (ms)", "a term that is the same for every stimulus cannot be told from b0"
    ),
    "mean_r": Measure(
        "r of means",
        "the agent sometimes answers without a sample, or there are under three stimuli",
    ),
    "mean_r_true_path": Measure("  the true end point"),
    "mean_ceiling": Measure("  ceiling", _NO_CEILING),
    "sd_r": Measure("r of SDs", _NO_SPREAD),
    "sd_ceiling": Measure("  ceiling", _NO_CEILING),
    "log_likelihood_share": Measure("share of oracle's gain", _NO_SPREAD),
}
"""By name, in the order of a score's table."""

LABELS = {name: measure.label for name, measure in MEASURES.items()}

OF_TIMES = (*(name for name in MEASURES if name.startswith("rt_")), "beta_ms")
"""The figures that need response times."""
OF_SINGLE_PLACES = ("sd_r", "sd_ceiling", "mean_ceiling", "log_likelihood_share")
"""The figures that need each person's places, and not only their means."""

RANKING = ("choice_r", "rt_r", "mean_r", "sd_r", "log_likelihood_share")
"""The figures of the means by which models are ranked. A score has those of its kind of answer."""

COLUMN_LABELS = {
    "choice_r": LABELS["choice_r"],
    "rt_r": LABELS["rt_r"],
    "rt_r_bounces_only": "RT r of bounces alone",
    "rt_r_within_bounces": LABELS["rt_r_within_bounces"],
    "mean_r": LABELS["mean_r"],
    "sd_r": LABELS["sd_r"],
    "log_likelihood_share": LABELS["log_likelihood_share"],
    "log_likelihood": LABELS["log_likelihood"],
    "log_likelihood_gain": LABELS["log_likelihood_gain"],
}
"""The figures in a table that has a row for each model, with their headers."""

CEILINGS = {
    "choice_r": "choice_ceiling",
    "rt_r": "rt_ceiling",
    "mean_r": "mean_ceiling",
    "sd_r": "sd_ceiling",
}
