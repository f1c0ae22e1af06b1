"""Fitting the internal model, and a way of answering, to people."""
