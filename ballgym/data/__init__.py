"""People's data: reading response files, and the `People` that they describe."""
