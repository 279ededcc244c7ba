"""The vocabulary that all components share."""
