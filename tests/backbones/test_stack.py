import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stx_jax.backbones.hub import Pretrained
from stx_jax.backbones.stack.network import Network
from stx_jax.backbones.stack.packing import pack
from stx_jax.errors import UsageError
from tests.backbones.tiny import save_tiny

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
WORDS = list("abcdefgh")
TEXTS = ["a b c", "h", "d e " * 70, "g f e d c b a"]


def logits_of(model, sequences):
    import torch

    with torch.inference_mode():
        return np.concatenate([model(torch.tensor([ids])).logits[0] for ids in sequences])


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind", ["BertForMaskedLM", "RobertaForMaskedLM", "DistilBertForMaskedLM", "GPT2LMHeadModel"]
)
def test_word_logits_are_pytorchs(kind, tmp_path):
    model = save_tiny(tmp_path, kind, WORDS)
    network = Network(Pretrained(str(tmp_path)))
    sequences = [encoding.ids for encoding in network.encode(TEXTS)]
    states, wanted = network.last_states(sequences), logits_of(model, sequences)
    np.testing.assert_allclose(network.word_logits(states), wanted, atol=2e-4)
    ids = np.concatenate(sequences)
    nats = np.logaddexp.reduce(wanted, axis=1) - wanted[np.arange(len(ids)), ids]
    np.testing.assert_allclose(network.surprisal(states, ids), nats, atol=2e-4)


@pytest.mark.slow
@pytest.mark.parametrize("family", ["Bert", "Roberta", "DistilBert"])
def test_class_logits_are_pytorchs(family, tmp_path):
    model = save_tiny(tmp_path, f"{family}ForSequenceClassification", WORDS)
    network = Network(Pretrained(str(tmp_path)))
    sequences = [encoding.ids for encoding in network.encode(TEXTS)]
    found = network.class_logits(sequences).ravel()
    np.testing.assert_allclose(found, logits_of(model, sequences), atol=2e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("google-bert/bert-base-cased", "AutoModelForMaskedLM"),  # with gamma and beta
        ("distilbert/distilgpt2", "AutoModelForCausalLM"),
    ],
)
def test_a_published_models_tokens_and_logits_are_pytorchs(name, kind):
    transformers = pytest.importorskip("transformers")
    text = "The naïve waiter didn't bring $40."
    network = Network(Pretrained(name))
    ids = network.encode([text])[0].ids
    assert ids == transformers.AutoTokenizer.from_pretrained(name)(text)["input_ids"]
    wanted = logits_of(getattr(transformers, kind).from_pretrained(name), [ids])
    np.testing.assert_allclose(network.word_logits(network.last_states([ids])), wanted, atol=2e-3)


def test_another_architecture_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "llama"}')
    with pytest.raises(UsageError, match=r"llama.*roberta"):
        Network(Pretrained(str(tmp_path)), jnp.bfloat16)


@given(st.lists(st.integers(0, 300), max_size=40), st.booleans())
def test_packing_places_every_token_once(lengths, whole):
    blocks = list(pack(lengths, whole=whole))
    placed = sorted(
        place
        for block in blocks
        for place in zip(*(part[block.segments >= 0].tolist() for part in block), strict=True)
    )
    wanted = [(position, row) for row, size in enumerate(lengths) for position in range(size)]
    assert placed == [(token, *place) for token, place in enumerate(wanted)]
