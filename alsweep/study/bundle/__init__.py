"""A sweep as one file, from which someone else repeats it."""
