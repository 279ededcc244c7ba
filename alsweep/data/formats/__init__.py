"""File formats. Each reader gives records, and knows nothing of tasks or splits."""
