"""All that a method in another package needs."""

from stx_jax.api.sharing import save_model
from stx_jax.batches.batching import Sample
from stx_jax.config import ModelSettings, Settings, one_of, within
from stx_jax.contracts import Batch, Candidate, Dial, Metrics, Params, Request, Tables, Update
from stx_jax.methods.protocol import Method, Trainable, Writer
from stx_jax.methods.words.adapter import WordMethod
from stx_jax.style.encoded import EncodedText
from stx_jax.style.scorer import Judge, StyleScorer
from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE, Vocabulary

__all__ = [
    "STYLE_WORD_EVIDENCE",
    "Batch",
    "Candidate",
    "Dial",
    "EncodedText",
    "Judge",
    "Method",
    "Metrics",
    "ModelSettings",
    "Params",
    "Request",
    "Sample",
    "Settings",
    "StyleScorer",
    "Tables",
    "Trainable",
    "Update",
    "Vocabulary",
    "WordMethod",
    "Writer",
    "one_of",
    "save_model",
    "within",
]
