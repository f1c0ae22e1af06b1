"""The Python function of each command that combines envs, agents and people."""
