"""Users' tables: reading them as they are really saved, and writing them safely."""
