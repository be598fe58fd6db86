import json

import numpy as np
import pytest

from stx_jax.backbones import transformer
from stx_jax.backbones.encoder import Encoder
from stx_jax.backbones.hub import Pretrained
from stx_jax.errors import UsageError
from tests.backbones.tiny import save_tiny
from tests.bases import save_random_bert, write_base

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
WORDS = list("abcdefgh")
TEXTS = ["a b c", "h", "d e " * 70, "g f e d c b a"]


def word_logits(encoder, states):
    return transformer.logits(encoder.config, encoder.output, states)


def logits_of(model, sequences):
    import torch

    with torch.inference_mode():
        return np.concatenate([model(torch.tensor([ids])).logits[0] for ids in sequences])


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind",
    [
        "BertForMaskedLM",
        "RobertaForMaskedLM",
        "XLMRobertaForMaskedLM",
        "DistilBertForMaskedLM",
        "GPT2LMHeadModel",
    ],
)
def test_word_logits_are_pytorchs(kind, tmp_path):
    model = save_tiny(tmp_path, kind, WORDS)
    encoder = Encoder(Pretrained(str(tmp_path)))
    sequences = [encoding.ids for encoding in encoder.tokenize(TEXTS)]
    states, wanted = encoder.states(sequences), logits_of(model, sequences)
    np.testing.assert_allclose(word_logits(encoder, states), wanted, atol=2e-4)
    ids = np.concatenate(sequences)
    nats = np.logaddexp.reduce(wanted, axis=1) - wanted[np.arange(len(ids)), ids]
    np.testing.assert_allclose(encoder.surprisal(states, ids), nats, atol=2e-4)


@pytest.mark.slow
@pytest.mark.parametrize("family", ["Bert", "Roberta", "DistilBert"])
def test_class_logits_are_pytorchs(family, tmp_path):
    model = save_tiny(tmp_path, f"{family}ForSequenceClassification", WORDS)
    encoder = Encoder(Pretrained(str(tmp_path)))
    sequences = [encoding.ids for encoding in encoder.tokenize(TEXTS)]
    found = encoder.class_logits(sequences).ravel()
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
    encoder = Encoder(Pretrained(name))
    ids = encoder.tokenize([text])[0].ids
    assert ids == transformers.AutoTokenizer.from_pretrained(name)(text)["input_ids"]
    wanted = logits_of(getattr(transformers, kind).from_pretrained(name), [ids])
    np.testing.assert_allclose(word_logits(encoder, encoder.states([ids])), wanted, atol=2e-3)


def test_a_texts_states_do_not_depend_on_its_neighbours(tmp_path):
    encoder = Encoder(Pretrained(str(save_random_bert(tmp_path, WORDS))))
    first, second = [5, 6, 7] * 7, [8, 9, 10, 11] * 3
    together = encoder.states([first, [], second])
    np.testing.assert_allclose(together[len(first) :], encoder.states([second]), atol=1e-5)
    assert encoder.states([[]]).shape == (0, encoder.width)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model_type": "mamba"}, "mamba.*RoBERTa"),
        ({"position_embedding_type": "relative_key"}, "position_embedding_type"),
        ({"num_hidden_layers": 2}, "not the whole model"),
    ],
)
def test_another_architecture_is_refused(tmp_path, change, cause):
    file = save_random_bert(tmp_path, WORDS) / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(UsageError, match=cause):
        Encoder(Pretrained(str(tmp_path)))


def test_an_encoder_decoder_is_refused(tmp_path):
    with pytest.raises(UsageError, match="encoder-decoder"):
        Encoder(Pretrained(write_base(tmp_path)))
