"""Scene geometry, the true path, and the internal model with its compiled kernel."""
