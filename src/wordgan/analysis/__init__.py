"""Analyses of models, runs and corpora. They return arrays, which the `report` package draws."""
