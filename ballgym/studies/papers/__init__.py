"""Each paper redone: its printed values beside ours."""
