"""Building an untrained model for a corpus."""

from hashlib import blake2b
from importlib.metadata import version

from wordgan.filters.output_filters import OutputFilters
from wordgan.loading import build_schema
from wordgan.methods.method import Parts
from wordgan.methods.registry import build_method
from wordgan.model import Model
from wordgan.recipes.validation import update_recipe, validate_capability
from wordgan.runs.config import RunConfig
from wordgan.runs.corpus_loading import TrainingData
from wordgan.storage.metadata import ModelMetadata, VectorFile, compute_vocabulary_fingerprint
from wordgan.text.vocabulary import SPECIAL_TOKENS


def initialize_model(config: RunConfig, data: TrainingData, parts: Parts) -> Model:
    """Return an untrained model on the CPU, with weights from torch's default generator."""
    recipe = config.recipe
    corpus = data.corpus
    has_prompts = corpus.train_conditions.prompts is not None
    if corpus.labels:
        validate_capability(recipe, "label")
    if has_prompts:
        validate_capability(recipe, "prompt")
    vector_file = None
    if data.vectors:
        recipe = update_recipe(recipe, {"vectors.width": data.vectors.vectors.shape[1]})
        fingerprint = blake2b(data.vectors.vectors.tobytes(), digest_size=4).hexdigest()
        vector_file = VectorFile(name=data.vectors.name, fingerprint=fingerprint)
    recipe = recipe.resolve_defaults(corpus)
    metadata = ModelMetadata(
        wordgan_version=version("wordgan"),
        recipe=recipe.model_dump(mode="json"),
        unit=corpus.vocabulary.unit,
        corpus_vocabulary_size=len(SPECIAL_TOKENS) + corpus.summary["vocabulary"],
        vocabulary_fingerprint=compute_vocabulary_fingerprint(corpus.vocabulary.tokens),
        max_length=corpus.max_length,
        label_counts=corpus.labels,
        has_integer_labels=data.has_integer_labels,
        has_prompts=has_prompts,
        columns=corpus.columns,
        seed=config.seed,
        budget=config.budget,
        vector_file=vector_file,
        custom_components=parts.list_names(),
        corpus=corpus.summary,
        corpus_fingerprint=corpus.fingerprint,
    )
    method = build_method(recipe, build_schema(metadata, corpus.vocabulary), parts)
    # The method's recipe also records the revision of any pretrained model that it loaded.
    metadata = metadata.model_copy(update={"recipe": method.recipe.model_dump(mode="json")})
    if data.vectors:
        method.load_word_vectors(data.vectors)
    return Model(metadata, method, OutputFilters.from_corpus(corpus))
