"""PyTorch modules, without file access, training loops or sampling loops.

Attribute names of a module are keys in saved weights. Renaming one, or changing a constant that is
marked as part of the model format, requires a new format version and a migration.
"""
