"""One batched episode core, and the Gymnasium, vector and SB3 faces over it."""
