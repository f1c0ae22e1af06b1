"""What makes a sweep the benchmark suite: its config, its version and its regret."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ballgym.envs.settings import ENV_KEYWORDS, Settings

CONFIG = Path(__file__).with_name("suite.toml")
VERSION = 2
"""Results can be compared only within a version. Version 1 had eight settings and one budget."""


def is_suite(config: Path, changes: Mapping[str, Any]) -> bool:
    """Return whether a sweep is a part of the suite. With an env keyword changed, it is not."""
    return config == CONFIG and not changes.keys() & ENV_KEYWORDS


def why_left_open(settings: Settings) -> str | None:
    """Return why the built-in algorithms sit out a setting, or None if they do not."""
    if settings.observation == "latest":
        return "It has no memory, and this setting shows only the latest vote."
    return None


def regret_columns(figures: Mapping[str, Any]) -> dict[str, Any]:
    """Return a run's regret against the optimum or, if none is known, the best simple rule."""
    has_optimum = figures["target"] is not None
    role = "target" if has_optimum else "best_rule"
    return {
        "regret": 0.0 - figures[f"minus_{role}"],
        "regret_se": figures[f"minus_{role}_se"],
        "regret_against": figures[role],
        "has_optimum": has_optimum,
    }
