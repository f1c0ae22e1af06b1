"""Drawing and animation of a plain snapshot of an episode. Only `snapshot` loads without pygame."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
