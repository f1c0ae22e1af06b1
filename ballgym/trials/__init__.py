"""Trial sets: the papers' designs as generators, and users' stimulus files."""
