"""What runs store, and how it is read. Nothing here needs a corpus or a component."""
