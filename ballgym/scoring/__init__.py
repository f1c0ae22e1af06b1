"""Any agent's return, and its likeness to people."""
