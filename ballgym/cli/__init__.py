"""Thin commands over the functions in `ballgym.commands`. Each loads its own only when it runs."""
