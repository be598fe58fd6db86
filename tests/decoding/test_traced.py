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
