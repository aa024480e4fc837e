"""The class of each method. A model directory can name one of these, and no other code."""

from typing import Any

from wordgan.generation.corpus_schema import CorpusSchema
from wordgan.methods.decoder.language_model import LikelihoodMethod
from wordgan.methods.decoder.latent_gan import LatentGan
from wordgan.methods.matrix.matrix_gan import MatrixGan
from wordgan.methods.method import NO_PARTS, Method, Parts
from wordgan.methods.pretrained.method import PretrainedMethod
from wordgan.methods.recurrent.dp_gan import DpGan
from wordgan.methods.recurrent.recurrent_gan import RecurrentGan
from wordgan.recipes.schema.base import Recipe
from wordgan.recipes.validation import validate_capability

METHOD_CLASSES: dict[str, type[Method[Any, Any]]] = {
    "pretrained": PretrainedMethod,
    "latent": LatentGan,
    "likelihood": LikelihoodMethod,
    "matrix": MatrixGan,
    "recurrent": RecurrentGan,
    "dp-gan": DpGan,
}


def build_method(recipe: Recipe, schema: CorpusSchema, parts: Parts = NO_PARTS) -> Method[Any, Any]:
    """Return the method of `recipe`, with untrained networks."""
    if parts.list_names():
        validate_capability(recipe, "parts")
    return METHOD_CLASSES[recipe.method](recipe, schema, parts)
