"""What combines envs, agents and people: one function for each command."""
