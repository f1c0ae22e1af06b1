"""The two experiments as a person sits them: the trials, the screens and the files."""
