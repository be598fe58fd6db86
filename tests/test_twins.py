"""The speed benchmark's PyTorch twins, at a tiny size and uncompiled."""

import numpy as np
import pytest

from stx_jax.style.word_ids import END
from tests.support import encoded_toy, word_method

torch = pytest.importorskip("torch")


@pytest.mark.parametrize("beams", [1, 3])
@pytest.mark.slow
def test_the_twins_write_what_we_write(beams, monkeypatch):

    from timing import ours
    from twins.network import Network
    from twins.plain import Plain
    from twins.tuned import Tuned

    monkeypatch.setattr(torch, "compile", lambda function, **_: function)
    vocabulary, text = encoded_toy()
    fields = {"recipe": "paper", "decode__search": "beam", "decode__beams": beams}
    method = word_method("adaptive", vocabulary, text, **fields)
    params = ours.untrained_weights(method)
    sentences = [tuple(vocabulary.words[w] for w in text.sentence(i)[:i]) for i in range(2, 8)]
    expected = ours.Decoding(method, params)(sentences)
    assert len(np.unique(np.concatenate(expected))) > 3

    asked = [[*vocabulary.tokenizer.encode(s), END] for s in sentences], ours.TARGET, ours.WEIGHT
    network = Network(params, method.settings.model)
    assert Tuned(network, half=False).search(*asked, beams, 4) == expected
    assert Plain(network).beam(*asked, beams) == expected
    assert beams > 1 or Plain(network).greedy(*asked) == expected


@pytest.mark.parametrize(("old", "new"), [(4, 6), (6, 4)])
def test_the_tuned_linear_layer_has_pytorchs_gradients(old, new):
    from twins import onednn

    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((2, 3, old), (new, old), (new,))]
    found, expected = (
        torch.autograd.grad(linear(*inputs).square().sum(), inputs)
        for linear in (onednn.linear, torch.nn.functional.linear)
    )
    torch.testing.assert_close(found, expected)
