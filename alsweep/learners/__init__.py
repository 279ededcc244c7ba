"""Learners fit a model to the answers so far. Modules that import torch or numba load lazily."""
