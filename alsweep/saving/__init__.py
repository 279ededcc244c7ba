"""A run's last model: labelling new text with it, and keeping it in a folder that stands alone."""
