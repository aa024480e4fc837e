"""The recipe class of each method."""

from wordgan.recipes.schema.base import Recipe
from wordgan.recipes.schema.decoder import DecoderRecipe, LatentRecipe
from wordgan.recipes.schema.matrix import MatrixRecipe
from wordgan.recipes.schema.pretrained import PretrainedRecipe
from wordgan.recipes.schema.recurrent import DpGanRecipe, RecurrentRecipe

RECIPE_CLASSES: dict[str, type[Recipe]] = {
    "pretrained": PretrainedRecipe,
    "latent": LatentRecipe,
    "likelihood": DecoderRecipe,
    "matrix": MatrixRecipe,
    "recurrent": RecurrentRecipe,
    "dp-gan": DpGanRecipe,
}
