"""The hole and catch tasks: a ball in an empty box, on its way to a plane."""
