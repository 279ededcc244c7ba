"""Whether a project's estimate, forecast and suspects hold: see docs/estimates.md."""
