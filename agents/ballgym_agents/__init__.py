"""Stopping policies: SPRT, fixed-N, the precision rule, the optima, and SB3 training."""
