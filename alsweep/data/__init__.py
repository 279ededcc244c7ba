"""Corpora: what they are, and the readers of named corpora and of users' files."""
