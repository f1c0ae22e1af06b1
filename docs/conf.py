"""Sphinx's settings. `make docs` builds the manual, and fails on a broken link."""

project = "ballgym"
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    # Copies MathJax into the built manual, so that its equations need no network.
    "sphinx-mathjax-offline",
]
html_theme = "furo"
myst_heading_anchors = 3
myst_enable_extensions = ["dollarmath"]
autodoc_typehints = "description"
autodoc_member_order = "bysource"
napoleon_use_ivar = True
default_role = "code"
