"""Stop rules end a run before its budget does."""
