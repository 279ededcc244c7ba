"""Expands a grid, reads the data, checks each run and freezes it."""
