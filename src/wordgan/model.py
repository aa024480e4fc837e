"""A trained model, and the public calls that generate text with it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any, Literal, Unpack, overload

from wordgan.errors import NotEnoughLinesError, WordganError
from wordgan.filters.output_filters import OutputFilters
from wordgan.filters.reasons import RejectionReason
from wordgan.generation.beams import Beam, select_beams
from wordgan.generation.best_of import ScoredLine
from wordgan.generation.config import (
    BeamOptions,
    ControlOptions,
    GenerationConfig,
    GenerationOptions,
    RejectionOptions,
    VariationOptions,
)
from wordgan.generation.constraints import TextConstraints
from wordgan.generation.pipeline import GenerationPipeline
from wordgan.generation.sampler import Condition
from wordgan.generation.variation import interpolate_texts, vary_records
from wordgan.io.records import ReadOptions, RecordReader, Source, TextLines, normalize_text
from wordgan.methods.method import Method
from wordgan.recipes.schema.base import SOURCE_CONTROLS, TEXT_CONTROLS
from wordgan.recipes.validation import validate_capability
from wordgan.runtime.arrays import convert_to_arrays, convert_to_tensors
from wordgan.storage.files import Arrays
from wordgan.storage.metadata import ModelMetadata
from wordgan.storage.model_card import summarize_model
from wordgan.storage.model_directory import LogRecord, ModelDirectory
from wordgan.tables import render_html_table
from wordgan.text.identifiers import has_identifier
from wordgan.text.redaction import PLACEHOLDER, redact_text, redact_texts
from wordgan.text.vocabulary import Vocabulary
from wordgan.validation import validate_count

MAX_LINE_COUNT = 100_000_000
MAX_BEAM_WIDTH = 1000
VARIED_FROM = "varied_from"

type Row = dict[str, Any]  # The values are strings, except a score and an integer label.


@dataclass(eq=False, repr=False)
class Model:
    """A trained model, from `wordgan.train` or `wordgan.load`."""

    metadata: ModelMetadata
    method: Method[Any, Any]
    filters: OutputFilters
    log: list[LogRecord] = field(default_factory=list)
    # By stage name: the parameters at the end of that stage, or the directory that stores them.
    snapshots: dict[str, Arrays | ModelDirectory] = field(default_factory=dict)
    final_metrics: Any | None = None  # the JSON value of scores.json

    @property
    def vocabulary(self) -> Vocabulary:
        return self.method.schema.vocabulary

    @property
    def labels(self) -> list[Any]:
        """The labels: integers if the input stored them as such, and otherwise strings."""
        names = list(self.method.schema.label_counts)
        # The flag describes the first table, and a later one may have had other labels.
        if self.metadata.has_integer_labels and all(name.removeprefix("-").isdecimal() for name in names):
            return list(map(int, names))
        return names

    @property
    def controls(self) -> frozenset[str]:
        """The supported options of `generate` that constrain its lines, "vary" and "interpolate"."""
        controls = set(self.method.recipe.capabilities & (TEXT_CONTROLS | SOURCE_CONTROLS))
        if not self.labels:
            controls.discard("label")
        if not self.method.schema.has_prompts:
            controls.discard("prompt")
        return frozenset(controls)

    @property
    def columns(self) -> dict[str, str]:
        """The input's column name for "text", and for any "label" and "prompt", in the input's order."""
        return {str(role): name for role, name in self.metadata.columns.items()} or {"text": "text"}

    @property
    def score_column(self) -> str:
        """The key of a row's score, which is none of `columns`."""
        name = "score"
        while name in self.columns.values():
            name = f"line_{name}"
        return name

    @overload
    def generate(
        self, n: int = 10, *, scores: Literal[False] = False, **options: Unpack[GenerationOptions]
    ) -> list[str]: ...

    @overload
    def generate(
        self, n: int = 10, *, scores: Literal[True], **options: Unpack[GenerationOptions]
    ) -> list[ScoredLine]: ...

    def generate(
        self, n: int = 10, *, scores: bool = False, **options: Unpack[GenerationOptions]
    ) -> list[Any]:
        """Return `n` new lines. If fewer can be found, `NotEnoughLinesError.lines` holds those.

        seed          The same seed gives the same lines. By default it is random.
        temperature   Below 1 gives safer lines, and above 1 more diverse ones.
        label         The label of every line, or a list of labels. By default, all the model's labels.
        balanced      Gives each label the same number of lines, instead of the corpus's proportions.
        prompt        The text that every line replies to.
        prefix        The text that every line starts with.
        keyword       A word or phrase that every line contains.
        suffix        The characters that every line ends with, including any final punctuation.
        exclude       Words or phrases that no line contains.
        min_words     With `max_words`, the limits on the number of words in a line.
        min_chars     With `max_chars`, the limits on the number of characters in a line.
        length        Forces every line to continue to this many tokens.
        raw           Skips every output filter.
        best_of       Draws this many times as many lines, and keeps the best by `score`.
        scores        Returns (text, score) pairs instead of strings.
        """
        return _collect_lines(self.stream(n, scores=scores, **options))

    def stream(self, n: int, *, scores: bool = False, **options: Unpack[GenerationOptions]) -> Iterator[Any]:
        """Yield the lines of `generate` as they are found."""
        return (line for _, line in self._generate_lines(n, scores, options))

    def rows(self, n: int, *, scores: bool = False, **options: Unpack[GenerationOptions]) -> Iterator[Row]:
        """Yield the lines of `generate` with their labels and prompts, under the input's column names.

        With `scores`, a row also has its score, under `score_column`.
        """
        lines = self._generate_lines(n, scores, options)
        if scores:
            return (
                self._build_row(condition, line.text) | {self.score_column: line.score}
                for condition, line in lines
            )
        return (self._build_row(condition, text) for condition, text in lines)

    def score(self, texts: Iterable[str]) -> list[float]:
        """Return a score for each of `texts`, which is higher the more sense the text makes.

        It comes from a pretrained language model, which is downloaded on first use.
        """
        texts = [texts] if isinstance(texts, str) else list(texts)
        for index, text in enumerate(texts):
            if not isinstance(text, str):
                raise WordganError(f"`texts` must hold strings, got {type(text).__name__} at index {index}.")
        return list(self.method.build_score_function()(list(map(normalize_text, texts))))

    def vary(
        self, text: str, n: int = 10, *, strength: float = 0.5, **options: Unpack[ControlOptions]
    ) -> list[str]:
        """Return `n` new lines near `text`. `strength` is from 0 (close) to 1 (unrelated).

        The `options` are those of `generate`, except `balanced`, `length` and `raw`.
        """
        rows = self.variations(TextLines("`text`", [text]), n, strength=strength, **options)
        return _collect_lines(row[self.columns["text"]] for row in rows)

    def variations(
        self, source: Source, n: int = 10, *, strength: float = 0.5, **options: Unpack[VariationOptions]
    ) -> Iterator[Row]:
        """Yield `n` rows near each text of `source`, with that text, redacted, under "varied_from".

        The `options` are those of `vary` and of `read_texts`. A table's columns are found by the names that
        they had in training. A text without a label gets the label under which it is most probable.
        """
        validate_count("n", n, 0, MAX_LINE_COUNT)
        read_options = {name: value for name, value in options.items() if name in ReadOptions.model_fields}
        control_options = {name: value for name, value in options.items() if name not in read_options}
        pipeline = self._build_pipeline(control_options, ControlOptions, "vary")
        sources = list(RecordReader(ReadOptions.from_kwargs(read_options), self.columns).read(source))
        texts = [record.text for record in sources]
        redacted_texts = self._redact_sources(texts)
        redacted_prompts = self._redact_sources(
            [pipeline.config.prompt or record.prompt or "" for record in sources]
        )
        if self.vocabulary.unit == "char":
            # A word model can't copy a secret from its source, but a character model could spell it.
            sources = [
                record._replace(text=text.replace(PLACEHOLDER, ""))
                for record, text in zip(sources, redacted_texts, strict=True)
            ]
        return (
            self._build_row(condition._replace(prompt=redacted_prompts[index]), text)
            | {VARIED_FROM: redacted_texts[index]}
            for index, condition, text in vary_records(pipeline, sources, n, strength, texts)
        )

    def interpolate(
        self, start: str, end: str, steps: int = 8, **options: Unpack[ControlOptions]
    ) -> list[str]:
        """Return `steps` new lines, from near `start` to near `end`. The `options` are those of `vary`."""
        return _collect_lines(row[self.columns["text"]] for row in self.walk(start, end, steps, **options))

    def walk(self, start: str, end: str, steps: int = 8, **options: Unpack[ControlOptions]) -> Iterator[Row]:
        """Yield the lines of `interpolate` as rows."""
        pipeline = self._build_pipeline(options, ControlOptions, "interpolate")
        lines = interpolate_texts(pipeline, normalize_text(start), normalize_text(end), steps)
        return (self._build_row(condition, text) for condition, text in lines)

    def beams(self, width: int, **options: Unpack[BeamOptions]) -> list[Beam]:
        """Return the `width` most probable lines of a beam search, or fewer if the filters reject some.

        `seed` determines a GAN's noise. `temperature` has an effect only where it scales that noise.
        """
        validate_count("width", width, 1, MAX_BEAM_WIDTH)
        return select_beams(self._build_pipeline(options, BeamOptions, "beam"), width)

    def rejections(self, n: int, **options: Unpack[RejectionOptions]) -> dict[str, float]:
        """Return the fraction of `n` sampled lines that is rejected for each reason."""
        validate_count("n", n, 1, MAX_LINE_COUNT)
        candidates = self._build_pipeline(options, RejectionOptions).sample_once(n)
        counts = Counter(candidate.rejection_reason for candidate in candidates)
        reasons = [reason for reason in RejectionReason if reason is not RejectionReason.CONSTRAINT_VIOLATION]
        return {reason.value: counts[reason] / n for reason in reasons}

    def sample_filtered(self, sample_count: int, seed: int = 0) -> list[str]:
        """Sample `sample_count` lines once, and return the distinct ones that are not rejected."""
        candidates = self._build_pipeline({"seed": seed}, RejectionOptions).sample_once(sample_count)
        return [candidate.text for candidate in candidates if candidate.rejection_reason is None]

    def at_stage(self, stage: int | str) -> Model:
        """Return the model as it was at the end of `stage`: a curriculum length, or dp-gan's "likelihood"."""
        name = str(stage)
        names = sorted(self.snapshots, key=lambda snapshot_name: (len(snapshot_name), snapshot_name))
        # A curriculum's last length has no snapshot, because its weights are the model's own.
        if any(record.get("stage") == f"length {self.metadata.max_length}" for record in self.log):
            names.append(str(self.metadata.max_length))
        if name not in names:
            hint = (
                f"It has {', '.join(names)}"
                if names
                else "Only dp-gan and recipes with a curriculum keep stages"
            )
            raise WordganError(f"The model has no stage {name}. {hint}.")
        if name not in self.snapshots:
            return self
        method = deepcopy(self.method)
        parameters = convert_to_tensors(self._read_snapshot(name))
        try:
            method.networks.load_state_dict(method.networks.state_dict() | parameters)
        except RuntimeError as error:
            raise WordganError(
                f"The snapshot of stage {name} does not match the model's networks."
            ) from error
        return replace(self, method=method, snapshots={}, final_metrics=None)

    def save(self, directory: str | PathLike[str]) -> None:
        """Write the model into `directory`, which must not hold one yet."""
        # A copy has no checkpoint, so it can only be extended, as a finished run is.
        metadata = self.metadata.model_copy(update={"finished": True})
        model_directory = ModelDirectory(directory)
        with model_directory.create():
            model_directory.write_weights(metadata, convert_to_arrays(self.method.networks.state_dict()))
            model_directory.write_vocabulary(self.vocabulary)
            model_directory.write_filters(metadata, self.filters)
            for name in self.snapshots:
                model_directory.write_snapshot(metadata, name, self._read_snapshot(name))
            model_directory.write_final_metrics(self.final_metrics)
            model_directory.write_log(self.log)
            model_directory.write_metadata(metadata)

    def __repr__(self) -> str:
        metadata = self.metadata
        return f"<wordgan.Model: {metadata.recipe['method']}, by {metadata.unit}, {metadata.steps:,} steps>"

    def _repr_html_(self) -> str:
        """Return a summary for notebooks. Its samples come from the log, so it is fast."""
        summary = summarize_model(self.metadata)
        if samples := next(
            (record["samples"] for record in reversed(self.log) if record.get("samples")), None
        ):
            summary["Last validation"] = "\n".join(samples)
        return render_html_table([("wordgan.Model", ""), *summary.items()], (0, 1))

    def _read_snapshot(self, name: str) -> Arrays:
        snapshot = self.snapshots[name]
        return (
            snapshot.read_snapshot(self.metadata, name) if isinstance(snapshot, ModelDirectory) else snapshot
        )

    def _generate_lines(
        self, n: int, scores: bool, options: GenerationOptions
    ) -> Iterator[tuple[Condition, Any]]:
        """Yield each line after its condition, as a `ScoredLine` if `scores` and otherwise as a string."""
        validate_count("n", n, 0, MAX_LINE_COUNT)
        pipeline = self._build_pipeline(options, GenerationOptions)
        if not scores and pipeline.config.best_of == 1:
            return pipeline.generate(n)
        lines = pipeline.generate_scored(n, self.method.build_score_function())
        return lines if scores else ((condition, line.text) for condition, line in lines)

    def _build_pipeline(
        self, options: Mapping[str, Any], option_type: type, capability: str | None = None
    ) -> GenerationPipeline:
        """Validate a request at once, so that its errors do not wait for its first line."""
        config = GenerationConfig.from_options(options, option_type)
        if capability:
            validate_capability(self.method.recipe, capability)
        self._validate_controls(config)
        min_token_count = self.metadata.corpus["lengths"]["min"]
        TextConstraints(config, self.vocabulary).validate(
            None if config.raw else self.filters, min_token_count
        )
        sampler = self.method.build_sampler(config)
        scorers = self.method.build_scorers(config)
        return GenerationPipeline(config, sampler, self.method.schema, self.filters, scorers)

    def _validate_controls(self, config: GenerationConfig) -> None:
        for option in config.used_controls:
            control = "label" if option == "balanced" else option
            validate_capability(self.method.recipe, control)
            if control not in self.controls:
                raise WordganError(f"The model has no {control}s. Train one with `{control}_column`.")
        if config.length:
            validate_capability(self.method.recipe, "length")
            if self.labels:
                raise WordganError("`length` is for models without labels. Use `min_words`.")

    def _redact_sources(self, texts: list[str]) -> list[str]:
        """Return `texts` without what training would have removed from them."""
        if self.filters.settings.keep_identifiers:
            return texts
        if self.vocabulary.unit == "char" and self.metadata.corpus.get("names_kept_because"):
            return [redact_text(text) if has_identifier(text) else text for text in texts]
        return redact_texts(texts)

    def _build_row(self, condition: Condition, text: str) -> Row:
        label = "" if condition.label is None else self.labels[condition.label]
        values = {"text": text, "label": label, "prompt": condition.prompt}
        return {name: values[role] for role, name in self.columns.items()}


def _collect_lines(stream: Iterator[Any]) -> list[Any]:
    lines: list[Any] = []
    try:
        lines.extend(stream)
    except NotEnoughLinesError as error:
        error.lines = lines
        raise
    return lines
