"""Where should the paddle be? The task of Smith & Vul (2013)."""
