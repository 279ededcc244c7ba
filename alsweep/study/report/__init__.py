"""The verdict on a sweep, from its stored runs alone."""
