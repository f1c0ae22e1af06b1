"""Stopping policies: SPRT, fixed-N, the precision rule, the optima, and SB3 training."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
