"""Pictures and animations of episodes, drawn from plain snapshots.

`snapshot` and `timeline` hold the data, and load without pygame. `frame` lays out one picture from
a scene (`scene_drawing` and `simulations`) and a plot (`evidence_panel`), or from several scenes
(`scene_grid`). Whatever depends on the kind of answer is in `styles`. `animation` shows the
pictures in a window, and `film` saves them.
"""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
