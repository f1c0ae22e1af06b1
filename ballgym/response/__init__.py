"""The response model, its densities, and people who differ. It works on plain arrays."""
