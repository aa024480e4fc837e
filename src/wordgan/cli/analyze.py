"""The commands `wordgan analyze gates | correlation | surface | losses`."""

import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import wordgan
from wordgan.cli.options import InputOptions
lazy from wordgan.report.output import validate_output_path

ModelPaths = Annotated[list[Path], Parameter(help="Model directories, which are drawn side by side.")]
FigurePath = Annotated[
    Path, Parameter(help="A new .png, .svg or .pdf file. The data is written next to it, as .json.")
]
Stages = Annotated[
    list[str] | None,
    Parameter(consume_multiple=True, help="Snapshots to analyze instead of the final model, such as 1 2 6."),
]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class TraceOptions:
    """The options of the text during which activations are recorded.

    Parameters
    ----------
    length
        The number of tokens to generate.
    seed
        The random seed.
    temperature
        The sampling temperature. 0 decodes greedily.
    """

    length: int = 128
    seed: int = 0
    temperature: float = 1.0


def gates(
    models: ModelPaths,
    /,
    *,
    out: FigurePath = Path("gates.png"),
    stage: Stages = None,
    raw: bool = False,
    trace_options: TraceOptions | None = None,
) -> None:
    """Draw a GRU's reset gates, update gates and hidden states during generation.

    Parameters
    ----------
    raw
        Allow a text that contains corpus text or an identifier.
    """
    analyze = partial(wordgan.analyze_gates, raw=raw, **asdict(trace_options or TraceOptions()))
    _run_analysis(analyze, models, stage, out)


def correlation(
    models: ModelPaths,
    /,
    *,
    out: FigurePath = Path("correlation.png"),
    stage: Stages = None,
    trace_options: TraceOptions | None = None,
) -> None:
    """Draw the cross-correlation of a recurrent model's hidden units, over a three-step window."""
    analyze = partial(wordgan.analyze_correlation, **asdict(trace_options or TraceOptions()))
    _run_analysis(analyze, models, stage, out)


def surface(
    model: Path,
    /,
    *,
    train: Annotated[list[Path], Parameter(consume_multiple=False)],
    out: FigurePath = Path("surface.png"),
    stage: Stages = None,
    points: int = 21,
    span: float | None = None,
    filter_normalised: Annotated[bool, Parameter(alias="--filter-normalized")] = False,
    batch: int = 16,
    seed: int = 0,
    input_options: InputOptions | None = None,
) -> None:
    """Draw a GAN's loss along two random directions in parameter space, with and without the penalty.

    Parameters
    ----------
    model
        A model directory.
    train
        The training text. May be repeated.
    points
        The number of grid points along each direction.
    span
        The largest offset along each direction. By default 0.25, or 1 with --filter-normalised.
    filter_normalised
        Scale each row of a direction to the norm of that row of the weights.
    batch
        The batch size.
    seed
        The random seed for the directions, the batch and the noise.
    """
    analyze = partial(
        wordgan.analyze_surface,
        train=train,
        points=points,
        span=span,
        filter_normalised=filter_normalised,
        batch=batch,
        seed=seed,
        **(input_options or InputOptions()).to_kwargs(),
    )
    _run_analysis(analyze, [model], stage, out)


def losses(models: ModelPaths, /, *, out: FigurePath = Path("losses.png")) -> None:
    """Draw the losses, scores and stages of a run, which may be unfinished."""
    _run_analysis(wordgan.analyze_losses, models, None, out)


def _run_analysis(
    analyze: Callable[..., Any], model_paths: list[Path], stages: list[str] | None, output_path: Path
) -> None:
    """Apply `analyze` to each model at each of `stages`, write one figure, and print the summaries."""
    validate_output_path(output_path, with_numbers=True)
    if stages:
        results = {
            f"{path}, stage {stage}": analyze(path, stage=stage) for path in model_paths for stage in stages
        }
    else:
        results = {str(path): analyze(path) for path in model_paths}
    wordgan.draw(results, output_path)
    for title, result in results.items():
        print(title)
        for name, value in result.summary().items():
            print(f"  {name:<30}{value:.4g}")
    print(f"Wrote {output_path} and {output_path.with_suffix('.json')}.", file=sys.stderr)


ANALYSES: tuple[Callable[..., None], ...] = (gates, correlation, surface, losses)
