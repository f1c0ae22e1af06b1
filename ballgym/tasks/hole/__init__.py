"""Will the ball go through the hole? The task of Hamrick et al. (2015)."""
