"""A run: its identity, its files, and how it is carried out."""
