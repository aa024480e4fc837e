"""Metrics of generated text. `scores.py` has the registry."""
