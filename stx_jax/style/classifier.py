"""A run's own style classifier: logistic regression on words and pairs of words."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float, Int

from stx_jax.style.artefacts import without_artefacts
from stx_jax.style.encoded import EncodedText
from stx_jax.style.privacy import numbered_by_content, sentence_counts
from stx_jax.style.scorer import StyleScorer
from stx_jax.style.vocabulary import Vocabulary
from stx_jax.style.word_ids import END, START, UNKNOWN

_SENTENCES = 300_000  # over all styles; more adds time and memory but little accuracy
_PENALTY = 0.5


@dataclasses.dataclass(frozen=True)
class NgramClassifier(StyleScorer):
    vocabulary: Vocabulary
    features: Int[np.ndarray, " features"]  # sorted keys of words and pairs
    weights: Float[np.ndarray, "features styles"]
    skips_artefacts: bool = False  # those of formats 1 and 2 learnt from every mark

    @classmethod
    def train(
        cls, vocabulary: Vocabulary, text: EncodedText, min_sentences: int
    ) -> "NgramClassifier":
        from scipy import optimize, sparse, special  # slow to import, and only training needs it

        style_count = len(text.style_offsets) - 1
        chosen = [text.spread(style, _SENTENCES // style_count) for style in range(style_count)]
        sizes = np.array([len(sentences) for sentences in chosen])
        labels = np.repeat(np.arange(style_count), sizes)
        lines = map(text.line, np.concatenate(chosen))
        sentences = [np.array(vocabulary.read(without_artefacts(line)), int) for line in lines]
        keys, rows = _feature_keys(sentences)
        features, columns, counts = np.unique(keys, return_inverse=True, return_counts=True)
        spread = sentence_counts(keys, numbered_by_content(sentences)[rows])[1]
        kept = ((counts > 1) & (spread >= min_sentences)) | (features == START)
        matrix = sparse.csr_array((np.ones(len(rows)), (rows, columns)))[:, kept]
        balance = (sizes.mean() / sizes)[labels, None]
        wanted = np.eye(style_count)[labels]
        # Scaling common features down conditions the problem, so that few iterations are needed.
        scale = (1 + 0.1 * counts[kept, None]) ** -0.5

        def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
            weights = flat.reshape(-1, style_count) * scale
            log_p = special.log_softmax(matrix @ weights, axis=1)
            loss = -np.sum(balance * wanted * log_p) + _PENALTY * np.sum(weights**2)
            gradient = matrix.T @ (balance * (np.exp(log_p) - wanted)) + 2 * _PENALTY * weights
            return loss, (gradient * scale).ravel()

        start = np.zeros(matrix.shape[1] * style_count)
        options = {"maxiter": 40, "maxcor": 5}
        found = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
        weights = found.x.reshape(-1, style_count) * scale
        return cls(vocabulary, features[kept], weights.astype(np.float32), True)

    def logits(self, texts: Sequence[str]) -> Float[np.ndarray, "texts styles"]:
        plain = map(without_artefacts, texts) if self.skips_artefacts else texts
        sentences = list(map(self.vocabulary.read, plain))
        logits = np.zeros((len(sentences), self.weights.shape[1]))
        keys, rows = _feature_keys(sentences)
        places = np.minimum(np.searchsorted(self.features, keys), len(self.features) - 1)
        known = self.features[places] == keys
        np.add.at(logits, rows[known], self.weights[places[known]])
        return logits

    def word_pairs(self) -> tuple[Int[np.ndarray, " pairs"], Int[np.ndarray, " pairs"]]:
        """The first and second words of the pairs that several sentences have."""
        return np.divmod(self.features[self.features >> 32 > 0], 1 << 32)


def _feature_keys(
    sentences: Sequence[Sequence[int] | np.ndarray],
) -> tuple[Int[np.ndarray, " keys"], Int[np.ndarray, " keys"]]:
    """Each feature's key and row. START occurs once in every row, and so is the bias."""
    words = np.fromiter((word for ids in sentences for word in (START, *ids, END)), np.int64)
    rows = np.cumsum(words == START) - 1
    single = (words != END) & (words != UNKNOWN)
    paired = words[:-1] != END
    pairs = (words[:-1] << 32 | words[1:])[paired]
    return np.concatenate([words[single], pairs]), np.concatenate([rows[single], rows[:-1][paired]])
