"""Batches on a Label Studio server, and the answers that are fetched from it."""
