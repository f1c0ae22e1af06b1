"""The drop task: a ball falls among slides, and may touch a goal."""
