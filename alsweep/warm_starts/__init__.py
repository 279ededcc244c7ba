"""Warm starts pick the first batch, before there is a model."""
