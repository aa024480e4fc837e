"""Figures of the critic's loss surface."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from wordgan.analysis.surface import LossSurface, compute_roughness

_MAX_LINEAR_LOSS = 100


def plot_loss_surfaces(results: Mapping[str, LossSurface]) -> Figure:
    """Return a figure with one column per result, and rows for the loss with and without its penalty."""
    row_count = max(len(surface.by_name()) for surface in results.values())
    figure = Figure(figsize=(0.6 + 4.8 * len(results), 4.4 * row_count), layout="constrained")
    grid = figure.add_gridspec(row_count, len(results))
    for column, (title, surface) in enumerate(results.items()):
        x, y = np.meshgrid(surface.offsets, surface.offsets, indexing="ij")
        for row, (name, losses) in enumerate(surface.by_name().items()):
            axes = figure.add_subplot(grid[row, column], projection="3d")
            z = np.where(np.isfinite(losses), losses, np.nan)
            z_label = "Critic loss"
            if (abs(z) > _MAX_LINEAR_LOSS).any():
                z = np.sign(z) * np.log10(1 + abs(z))
                z_label = "±log10(1 + |critic loss|)"
            axes.plot_surface(x, y, z, cmap="viridis")
            axes.set(xlabel="First direction", ylabel="Second direction", zlabel=z_label)
            axes.locator_params(nbins=4)
            axes.set_box_aspect(None, zoom=0.85)
            axes.set_title(f"{title}\n{name}: roughness {compute_roughness(losses):.2f}", parse_math=False)
    return figure
