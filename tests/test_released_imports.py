import importlib

import pytest

RELEASED = """batching benchmarks bible builtin classifier cleaning columns corpus download encoded
hiding labels layouts li_layout own_text pairing readers sentences splits style_names survey
table_writer tables tfds_rows tokenizer toy vocabulary words"""


@pytest.mark.parametrize("name", RELEASED.split())
def test_a_module_of_the_data_package_is_the_one_in_its_new_home(name):
    module = importlib.import_module(f"stx_jax.data.{name}")
    assert module.__name__.endswith(f".{name}") and ".data." not in module.__name__
    assert module is importlib.import_module(module.__name__)


def test_one_that_never_was_is_not_found():
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("stx_jax.data.nothing")
