"""Budgets say what a query costs and how much an episode may spend."""
