"""The figures of a sweep: its variants, their curves, and how they compare."""
