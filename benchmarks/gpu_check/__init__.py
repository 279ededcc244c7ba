"""`make gpu-check`: does a card give the CPU's results, and how fast? It needs no network.

It keeps clear of Hydra, MLflow and pydantic, so that it runs in a plain PyTorch image.
"""
