"""Users' tables, stimulus and response files, and the people that they describe."""
