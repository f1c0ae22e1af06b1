"""What the hole and catch tasks share: a ball in an empty box, on its way to a plane."""
