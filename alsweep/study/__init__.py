"""A study: many simulated runs, planned, launched, tracked and compared."""
