import types

import jax
import jax.numpy as jnp
import pytest

from stx_jax import mesh


@pytest.mark.parametrize(
    ("platform", "capability", "wanted"),
    [
        ("gpu", "7.0", "float32"),
        ("gpu", "7.5", "float32"),
        ("gpu", "8.0", "bfloat16"),
        ("gpu", "10.0", "bfloat16"),
        ("gpu", "gfx90a", "bfloat16"),
        ("tpu", "", "bfloat16"),
        ("cpu", "", "float32"),
    ],
)
def test_auto_is_bfloat16_only_where_that_is_faster(monkeypatch, platform, capability, wanted):
    device = types.SimpleNamespace(platform=platform, compute_capability=capability)
    monkeypatch.setattr(jax, "local_devices", lambda: [device])
    monkeypatch.setattr(jax, "default_backend", lambda: platform)
    assert mesh.compute_dtype("auto") == jnp.dtype(wanted)


def test_an_accelerator_multiplies_float32_in_float32(monkeypatch):
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    traced = mesh.full_precision(jax.make_jaxpr(jnp.dot))(jnp.eye(2), jnp.eye(2))
    assert "HIGHEST" in str(traced)
