"""Data augmentation of a labelled table in one call."""
