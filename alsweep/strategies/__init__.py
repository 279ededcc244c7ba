"""Strategies choose what to ask next."""
