"""The intervals of a fit's parameters, and which of those parameters the data leave open."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ballgym.fitting.driver import Fitted
from ballgym.fitting.policies import Policy

_WIDEST_IDENTIFIED = 0.5
_NEAR_A_LIMIT = 0.002


@dataclass
class ParameterIntervals:
    """The fields of the same names in a `Fit`, which are filled in one parameter at a time."""

    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)
    not_identified: list[str] = field(default_factory=list)
    at_limits: list[str] = field(default_factory=list)

    def add(
        self, name: str, low: float, high: float, *, vague: bool = False, at_limit: bool = False
    ) -> None:
        """Add one parameter's interval."""
        self.intervals[name] = (low, high)
        if vague:
            self.not_identified.append(name)
        if at_limit:
            self.at_limits.append(name)

    def add_searched(self, fit: Fitted, half_widths: Sequence[float]) -> None:
        """Add a candidate's free parameters, given half-widths as shares of their ranges."""
        for parameter, half_width in zip(fit.candidate.free, half_widths, strict=True):
            unit = parameter.unit(fit.values[parameter.name])
            low = max(unit - half_width, 0)
            high = min(unit + half_width, 1)
            # Near no noise at all, a concentration runs over orders of magnitude.
            reaches_no_noise = parameter.power < 0 and high == 1
            self.add(
                parameter.name,
                parameter.value(low),
                parameter.value(high),
                vague=high - low > _WIDEST_IDENTIFIED or reaches_no_noise,
                at_limit=not _NEAR_A_LIMIT < unit < 1 - _NEAR_A_LIMIT,
            )

    def add_rule(
        self,
        names: Sequence[str],
        followed: Sequence[Policy],
        plausible: Sequence[Policy],
        family: Sequence[Policy],
    ) -> None:
        """Add those of a rule's parameters that vary in its family.

        Args:
            followed: The policies that people follow, with the commonest first.
            plausible: The policies that fit about as well as that one.
            family: All of the family's policies.
        """
        for name in names:
            lowest, highest = _span(name, [*family, *plausible])
            if lowest == highest:
                continue
            low, high = _span(name, plausible)
            # Only the top is a limit of the search. The bottom, such as a threshold of 1, is real.
            self.add(
                name,
                *_span(name, [*plausible, *followed]),
                vague=high - low > _WIDEST_IDENTIFIED * (highest - lowest),
                at_limit=followed[0].values[name] >= highest,
            )


def _span(name: str, policies: Sequence[Policy]) -> tuple[float, float]:
    """Return the lowest and the highest value of a parameter that gives any of these policies."""
    values: list[float] = []
    for policy in policies:
        values += policy.same_within.get(name, [policy.values[name]])
    return min(values), max(values)
