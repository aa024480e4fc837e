import subprocess
import sys

import pytest
from pydantic import BaseModel

from wordgan.cli.app import run
from wordgan.errors import WordganError
from wordgan.generation.config import GenerationConfig, GenerationOptions, VariationOptions
from wordgan.io.records import ReadOptions
from wordgan.recipes.files import list_recipe_names, parse_overrides
from wordgan.recipes.registry import RECIPE_CLASSES
from wordgan.recipes.validation import read_recipe


def list_undocumented_fields(settings_class):
    names = []
    for name, field in settings_class.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            names += [f"{name}.{child}" for child in list_undocumented_fields(field.annotation)]
        elif not field.description:
            names.append(name)
    return names


@pytest.mark.parametrize("name", list_recipe_names())
def test_printed_recipe_round_trips(name, tmp_path, capsys):
    assert run(["recipes", name]) == 0
    (tmp_path / "custom.toml").write_text(capsys.readouterr().out)
    assert read_recipe(tmp_path / "custom.toml") == read_recipe(name)


def test_recipe_file_overrides_only_its_keys(tmp_path):
    path = tmp_path / "custom.TOML"
    path.write_bytes(b"\xef\xbb\xbf[gan]\r\nlayers = 2\r\n")
    assert read_recipe(path) == read_recipe("latent", {"gan.layers": 2}) != read_recipe("latent")


def test_overrides_are_parsed_as_toml_or_else_as_strings():
    overrides = parse_overrides(["a=1e-3", "b = true", "c=char", "d=[0, 0.9]"])
    assert overrides == {"a": 0.001, "b": True, "c": "char", "d": [0, 0.9]}


@pytest.mark.parametrize(
    ("name", "overrides", "message"),
    [
        ("latnet", {}, "no recipe 'latnet'.*latent"),
        ("absent.toml", {}, "Can't read the recipe absent.toml"),
        ("latent", {"gan.stpes": 1}, "Did you mean gan.steps"),
        ("latent", {"keep_identifiers": True}, "Did you mean text.keep_identifiers"),
        ("likelihood", {"gan.layers": 1}, "likelihood has no setting gan.layers"),
        ("latent", {"decoder.dropout": 2}, "decoder.dropout must be less than 1, got 2"),
        ("latent", {"gan.betas": [0, 7]}, "gan.betas.1 must be less than 1, got 7"),
        ("latent", {"method": "os.system"}, "no method 'os.system'"),
    ],
)
def test_invalid_recipe_raises_with_its_cause(name, overrides, message):
    with pytest.raises(WordganError, match=message):
        read_recipe(name, overrides)


@pytest.mark.parametrize("settings_class", [*RECIPE_CLASSES.values(), GenerationConfig, ReadOptions])
def test_every_settings_field_has_a_description(settings_class):
    assert list_undocumented_fields(settings_class) == []


def test_typed_options_list_every_field_of_their_settings():
    assert GenerationOptions.__annotations__.keys() == GenerationConfig.model_fields.keys()
    assert VariationOptions.__annotations__.keys() >= ReadOptions.model_fields.keys()


def test_reading_recipes_and_model_metadata_imports_no_torch(get_saved_model_path):
    code = """
import sys
from wordgan.recipes.files import list_recipe_names
from wordgan.recipes.validation import read_recipe, validate_recipe
from wordgan.storage.model_directory import ModelDirectory
for name in list_recipe_names():
    read_recipe(name)
validate_recipe(ModelDirectory(sys.argv[1]).read_metadata().recipe)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code, get_saved_model_path("latent")], check=True)
