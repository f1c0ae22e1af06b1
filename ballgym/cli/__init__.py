"""Thin commands over the functions in `ballgym.studies`. Each loads its own only when it runs."""
