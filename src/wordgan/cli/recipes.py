"""The command `wordgan recipes`."""

import json

from wordgan.recipes.files import flatten_config, list_recipe_names, load_recipe_config
lazy from wordgan.recipes.validation import read_recipe


def recipes(name: str | None = None, /) -> None:
    """List the recipes, or print all the settings of one as TOML.

    Parameters
    ----------
    name
        The recipe to print. The output can be edited and given to train as --recipe FILE.toml.
        Settings that are not set are chosen from the corpus.
    """
    if name is None:
        column_width = max(map(len, list_recipe_names()))
        for recipe_name in list_recipe_names():
            print(f"{recipe_name:<{column_width}}  {load_recipe_config(recipe_name)['description']}")
        return

    for key, value in flatten_config(read_recipe(name).model_dump(mode="json")).items():
        print(f"# {key} is not set" if value is None else f"{key} = {json.dumps(value)}")
