"""Running any agent in an env, and working out what it earns."""
