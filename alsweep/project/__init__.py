"""Real labelling: a folder with a store, a session that learns from it, and views of both."""
