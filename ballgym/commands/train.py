"""Training, which lives with the agents."""

from ballgym_agents.training import train

__all__ = ["train"]
