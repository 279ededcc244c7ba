"""Active-learning sweeps for text, with a verdict you can trust."""

__version__ = "0.1.0"
