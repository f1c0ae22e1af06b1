"""Results as tables and figures, for the terminal and for a report."""
