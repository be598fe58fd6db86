from stx_jax.testing import MethodContract


class TestWordSwap(MethodContract):
    method = "word_swap"
