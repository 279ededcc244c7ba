"""`alsweep label`: a project's labelling screen, and the server behind it."""
