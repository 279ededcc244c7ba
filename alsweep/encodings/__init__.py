"""Encodings turn texts into vectors: a row for each word to tag, or for each document."""
