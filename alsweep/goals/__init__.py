"""What labelling is for: a model, or the whole corpus with a guarantee on its errors."""
