"""Learners fit a model to the answers so far.

A command is checked without importing torch, numba or scikit-learn. So the modules that hold a
learner's settings import those libraries, and the modules that are built on them, only in a fit.
"""
