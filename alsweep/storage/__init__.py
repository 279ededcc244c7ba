"""The formats of what is stored, and the migrations from older ones."""
