"""Figures 9, 10, 11 and 14 of Yuan, Suh and Pandey (2018): loss surfaces and activations."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from matplotlib.figure import Figure

from wordgan.analysis.activations import Activations
from wordgan.analysis.analyze import analyze_correlation, analyze_gates, analyze_surface
from wordgan.io.records import TextLines
from wordgan.model import Model
from wordgan.report.activations import plot_correlation, plot_gates
from wordgan.report.surfaces import plot_loss_surfaces
from wordgan.reproduction.exhibits import Cell, Exhibit, Table
from wordgan.reproduction.experiments import mask_leaks

_SURFACE_LENGTHS = (1, 2, 6)
_EARLY_LENGTH = 10


def build_surface_exhibit(gan: Model, texts: Sequence[str], seed: int) -> Exhibit:
    stages = [length for length in _SURFACE_LENGTHS if str(length) in gan.snapshots]
    surfaces = {
        f"Length {stage}": analyze_surface(gan, TextLines("`source`", texts), stage=stage, seed=seed)
        for stage in stages or [gan.metadata.max_length]
    }
    rows: list[list[Cell]] = [[title, *surface.summary().values()] for title, surface in surfaces.items()]
    return Exhibit(
        "Figure 9",
        "Loss surfaces with and without the gradient penalty",
        "The paper finds sharper transitions without the penalty. Roughness is 0 for a plane, 1 for noise.",
        [plot_loss_surfaces(surfaces)],
        Table(["Stage", "Roughness with the penalty", "Roughness without it"], rows),
    )


def build_state_exhibit(models: Mapping[str, Model], seed: int) -> Exhibit:
    activations = {name: analyze_gates(model, seed=seed, raw=True) for name, model in models.items()}
    rows: list[list[Cell]] = [
        [name, result.summary()["reset-mean"], result.summary()["reset-near-binary"]]
        for name, result in activations.items()
    ]
    return Exhibit(
        "Figure 10",
        "Reset gates and hidden states",
        "The paper finds the GAN's reset gates almost binary, and those of maximum likelihood spread out.",
        [
            _plot_activations(models[name], name, result, ("reset", "hidden"))
            for name, result in activations.items()
        ],
        Table(["Model", "Mean reset gate", "Fraction within 0.1 of 0 or 1"], rows),
    )


def build_update_exhibit(models: Mapping[str, Model], seed: int) -> Exhibit:
    figures = []
    rows: list[list[Cell]] = []
    for name, model in models.items():
        early_lengths = [_EARLY_LENGTH] if str(_EARLY_LENGTH) in model.snapshots else []
        for length in (*early_lengths, model.metadata.max_length):
            title = f"{name}, length {length}"
            result = analyze_gates(model, stage=length, seed=seed, raw=True)
            figures.append(_plot_activations(model, title, result, ("update",)))
            rows.append([title, *(result.summary()[f"update-{key}"] for key in ("mean", "near-0", "near-1"))])
    return Exhibit(
        "Figure 11",
        "Update gates",
        "The paper finds the GAN's gates mostly near 1, which keeps the state, and those of maximum "
        "likelihood near 0.",
        figures,
        Table(["Model", "Mean update gate", "Fraction below 0.1", "Fraction above 0.9"], rows),
    )


def build_correlation_exhibit(models: Mapping[str, Model], seed: int) -> Exhibit:
    correlations = {name: analyze_correlation(model, seed=seed) for name, model in models.items()}
    rows: list[list[Cell]] = [[name, *result.summary().values()] for name, result in correlations.items()]
    return Exhibit(
        "Figure 14",
        "Time correlations of the hidden units",
        "The paper finds the GAN's units more strongly correlated. It plots unstandardized products.",
        [plot_correlation(correlations)],
        Table(["Model", "Mean absolute correlation", "Mean absolute product"], rows),
    )


def _plot_activations(model: Model, title: str, activations: Activations, fields: Sequence[str]) -> Figure:
    """Return the heat maps of `fields`. The tokens label the columns, unless they would leak corpus text."""
    text = "".join(activations.tokens)
    if mask_leaks(model, [text]) != [text]:
        activations = replace(activations, tokens=[""] * len(activations.tokens))
    return plot_gates({title: activations}, fields)
