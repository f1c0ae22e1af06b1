"""The parts of a sweep: its grid, one run on a worker, the cluster, and the report."""
