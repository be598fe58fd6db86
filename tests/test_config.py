import pytest

from stx_jax.api.configs import read_config
from stx_jax.cli.console import split_overrides
from stx_jax.config import flatten
from stx_jax.errors import UsageError
from stx_jax.methods import METHODS
from stx_jax.methods.settings import defaults, for_inference, freeze, resolve
from tests.support import ROOT


@pytest.mark.parametrize("preset", ["", ":small", ":smoke"])
@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*_*.py")), ids=lambda p: p.stem)
def test_a_config_is_what_its_name_says(path, preset):
    name, settings = read_config(f"{path}{preset}", {})
    assert name == f"{settings.data.name}_{settings.method}"
    assert freeze(settings.to_dict()) == settings


def test_presets_and_recipes_set_only_fields_that_exist(method):
    known = flatten(resolve({"method": method}, {}).to_dict())
    for fields in [*METHODS[method].presets.values(), *METHODS[method].recipes.values()]:
        assert fields.keys() <= known.keys()


def test_a_recipe_yields_to_the_config_and_to_overrides():
    config = defaults("onetomany", "small") | {"model.swap": 0.5}
    settings = resolve(config, {"recipe": "paper", "model.copy": "True"})
    assert (settings.model.swap, settings.model.copy) == (0.5, True)
    assert (settings.optimizer.name, settings.model.hide_style) == ("sgd", 0)


def test_overrides_take_the_type_of_their_field():
    arguments = [
        "--config.train.steps",
        "2e3",
        "--config.model.copy",
        "--x",
        "--config.model.swap=1",
    ]
    others, overrides = split_overrides(arguments)
    settings = resolve({"method": "onetomany"}, overrides)
    assert others == ["--x"]
    assert (
        repr((settings.train.steps, settings.model.copy, settings.model.swap))
        == "(2000, True, 1.0)"
    )


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("train.steps", "0.5", "whole number"),
        ("train.steps", "0", "at least 1"),
        ("model.dropout", "nan", "from 0 to 0.9"),
        ("model.centre", "maybe", "true or false"),
        ("model.fusion", "mul", "spatial"),
        ("seed", "-1", "from 0"),
        ("method", "editor", "chosen by the config file"),
    ],
)
def test_bad_values_are_refused(field, value, cause):
    with pytest.raises(UsageError, match=cause):
        resolve({"method": "adaptive"}, {field: value})


def test_a_trained_model_cannot_be_reshaped():
    with pytest.raises(UsageError, match="fixed by training"):
        for_inference(resolve({"method": "editor"}, {}), {"model.width": 8})


def test_every_field_is_documented(method):
    page = (ROOT / "docs" / "reference" / "configuration.md").read_text()
    fields = [name for name in defaults(method, "full") if "." in name]
    assert [name for name in fields if f"`{name}`" not in page] == []
