import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from stx_jax.backbones.packing import batches, fill_rows, per_sequence


def test_the_longest_that_fits_goes_first():
    assert fill_rows([5, 5, 3, 20, 0, 3], 8) == [[3], [1, 5], [0, 2]]


@given(st.lists(st.integers(0, 300), max_size=40), st.sampled_from([1, 4]))
def test_every_token_comes_back_once_from_few_shapes(lengths, batch_size):
    sequences = [range(index, index + length) for index, length in enumerate(lengths)]
    packed = list(batches(sequences, 128, batch_size))
    found = per_sequence(lambda batch: np.stack(batch[:2], axis=-1), packed)
    wanted = [[[token, at] for at, token in enumerate(ids)] for ids in sequences if ids]
    assert [each.tolist() for each in found] == wanted
    shapes = {(batch_size, 128), (1, 128), (1, 256), (1, 512)}
    assert {batch.tokens.shape for batch in packed} <= shapes
