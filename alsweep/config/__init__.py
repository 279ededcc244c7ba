"""How components are built from their settings, and what identifies them."""
