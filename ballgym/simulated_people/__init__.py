"""Simulated people who take part in a study, as `export` and `power` need them."""
