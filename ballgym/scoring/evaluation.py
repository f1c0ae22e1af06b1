"""The public path of `Evaluation`, which is defined in the core."""

from ballgym.evaluation.returns import Evaluation

__all__ = ["Evaluation"]
