import jax
import numpy as np

from stx_jax.decoding.traced import jit_with_kept_trace


def test_a_kept_trace_is_reused_only_for_the_same_identity_and_shapes(tmp_path):
    traces = []

    def times(factor, size):
        def multiply(values):
            traces.append((factor, size))
            return values * factor

        return jit_with_kept_trace(multiply, f"{tmp_path} {factor}")(np.ones(size)).tolist()

    assert [times(2, 1), times(2, 1), times(3, 1), times(2, 2)] == [[2], [2], [3], [2, 2]]
    assert traces == [(2, 1), (3, 1), (2, 2)]


def test_a_damaged_trace_is_made_again(tmp_path):
    def doubled():
        return jit_with_kept_trace(lambda values: 2 * values, "double")(np.ones(1)).tolist()

    before = jax.config.values["jax_compilation_cache_dir"]
    doubled()  # JAX settles on its own cache's place at the first compilation
    jax.config.update("jax_compilation_cache_dir", str(tmp_path))
    try:
        doubled()
        (kept,) = (tmp_path / "traced").iterdir()
        kept.write_bytes(kept.read_bytes()[:100])
        assert doubled() == [2]
    finally:
        jax.config.update("jax_compilation_cache_dir", before)
