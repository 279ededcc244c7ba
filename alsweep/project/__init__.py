"""A real project: a folder in which the one loop waits for annotators, and survives changes."""
