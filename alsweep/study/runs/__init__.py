"""A run: its identity, its state, and how it is carried out."""
