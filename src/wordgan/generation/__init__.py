"""The generation pipeline: sample, filter, score and select. It imports no torch."""
