"""The public call that reproduces a paper."""

from itertools import islice
from os import PathLike
from typing import Any, Literal

from wordgan.errors import WordganError
from wordgan.io.records import ReadOptions, Source, read_texts
from wordgan.metrics.bert import DEFAULT_BERT, Bert
from wordgan.reproduction import schultz, yuan
from wordgan.reproduction.exhibits import Exhibit, Reproduction
from wordgan.reproduction.experiments import SCALES, ExperimentRunner, ScaleName
from wordgan.reproduction.output import OutputDirectory
from wordgan.runs.config import FITTED
from wordgan.storage.metadata import Budget
from wordgan.validation import validate_seed
from wordgan.vectors.files import read_vectors

_PAPERS = {"schultz": schultz, "yuan": yuan}


def reproduce(
    paper: Literal["schultz", "yuan"],
    source: Source,
    out: str | PathLike[str],
    *,
    scale: ScaleName = "quick",
    minutes: float | None = None,
    vectors: str | PathLike[str] | None = None,
    reference: Source | None = None,
    bert: str | None = DEFAULT_BERT,
    seed: int = 0,
    device: str | None = None,
    progress: bool | None = None,
    **read_options: Any,
) -> Reproduction:
    """Train the models of `paper` on `source`, and write its tables and figures into the directory `out`.

    The same call continues after an interrupt, and reuses the models that have finished.

    scale         "quick" is a smoke test, "small" suits a CPU, and "full" has the paper's sizes.
    minutes       The training time of each model. By default 1 for "quick", and otherwise the recipe's steps.
    vectors       As in `train`. By default "fitted" for "quick", and otherwise "glove.6B.50d".
    reference     For "yuan": the held-out text of %-IN-TEST. By default, a part of `source` is held out.
    bert          For "schultz": the model that computes perplexity, or None to omit that column.
    seed, device, progress and read_options are those of `train`.
    """
    for name, value, choices in (("paper", paper, _PAPERS), ("scale", scale, SCALES)):
        if value not in choices:
            raise WordganError(f"`{name}` must be one of {', '.join(choices)}, got {value!r}.")
    if reference is not None and paper != "yuan":
        raise WordganError(f"`reference` applies only to yuan, got the paper {paper}. Omit it.")
    validate_seed(seed)
    scale_settings = SCALES[scale]
    budget = Budget.from_kwargs({"minutes": scale_settings.minutes if minutes is None else minutes})
    directory = OutputDirectory(out, paper, scale)
    directory.validate()
    options = ReadOptions.from_kwargs(read_options)
    texts = list(islice(read_texts(source, options), scale_settings.max_text_count))
    vectors = vectors or scale_settings.vectors
    if vectors and vectors != FITTED:
        read_vectors(vectors)  # An unreadable file must fail before the models that need no vectors.
    runner = ExperimentRunner(
        directory.models_path, scale_settings, budget.minutes, vectors, seed, device, progress
    )
    if paper == "schultz":
        pending_exhibits = schultz.build_exhibits(runner, texts, Bert(bert) if bert else None)
    else:
        reference_texts = None if reference is None else list(read_texts(reference, options))
        pending_exhibits = yuan.build_exhibits(runner, texts, reference_texts)
    directory.create()
    exhibits = list(pending_exhibits)
    exhibits.append(
        Exhibit("Training", "What was run", f"The seed is {seed}.", table=runner.summarize_training())
    )
    notice = scale_settings.notice
    if minutes is not None:
        notice += f" Each model was limited to {minutes:g} minutes."
    module = _PAPERS[paper]
    directory.write_results(exhibits, {"title": module.TITLE, "citation": module.CITATION, "notice": notice})
    return Reproduction(directory.page_path, {exhibit.label: exhibit for exhibit in exhibits})
