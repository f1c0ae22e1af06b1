"""Published studies: their data by name, the models to fit to them, and their results redone."""
