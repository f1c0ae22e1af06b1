"""How like people an agent is."""
