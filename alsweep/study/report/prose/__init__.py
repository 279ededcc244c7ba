"""The verdict in plain words."""
