"""The one loop, a run's context, and the journal."""
