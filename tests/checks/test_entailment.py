import jax
import numpy as np
import pytest

from stx_jax.backbones import lora, transformer
from stx_jax.backbones.hub import Pretrained
from stx_jax.backbones.loading import load_config, load_weights
from stx_jax.backbones.packing import Packed, pack
from stx_jax.checks.entailment import network, reader


@pytest.mark.slow
def test_the_host_reads_out_what_training_computes():
    base, learnt = Pretrained(network.BASE), jax.tree.map(np.float32, reader.shipped().learnt)
    config, weights = load_config(base, ""), lora.attached(load_weights(base), learnt["adapters"])
    ids = base.tokenizer().encode("it was 89 bucks", "It was 89 cents.").ids
    packed = Packed(*pack([ids], [[0]], len(ids)))
    (trained,) = network.logits(config, weights, learnt["heads"], packed)
    (states,) = np.asarray(transformer.encode(config, weights, packed))
    *whole, by_token = network.read_out(weights["classifier"], learnt["heads"], states)
    assert whole == pytest.approx(trained[0, : network.WORD].tolist(), abs=1e-3)
    assert by_token == pytest.approx(np.asarray(trained[:, network.WORD]), abs=1e-3)
