"""The training split as numbered rows: each raw sentence, its word ids, and which are pairs."""

import array
import collections
import dataclasses
import itertools

import numpy as np
from jaxtyping import Int, UInt8

from stx_jax.corpora.cleaning import MAX_WORDS
from stx_jax.corpora.corpus import Corpus
from stx_jax.errors import UsageError
from stx_jax.style.vocabulary import Vocabulary
from stx_jax.style.word_ids import PAD, SPECIAL_COUNT, UNKNOWN
from stx_jax.text.views import as_read


@dataclasses.dataclass(frozen=True)
class EncodedText:
    words: Int[np.ndarray, " words"]
    offsets: Int[np.ndarray, " sentences+1"]  # where each sentence starts in `words`
    style_offsets: Int[np.ndarray, " styles+1"]  # where each style starts among the sentences
    raw: UInt8[np.ndarray, " bytes"]  # UTF-8
    raw_offsets: Int[np.ndarray, " sentences+1"]
    pairs: Int[np.ndarray, "pairs 2"]  # sentences that say the same thing in two styles

    def line(self, index: int) -> str:
        return self.raw[self.raw_offsets[index] : self.raw_offsets[index + 1]].tobytes().decode()

    def sentences_of(self, style: int) -> Int[np.ndarray, " sentences"]:
        return np.arange(self.style_offsets[style], self.style_offsets[style + 1])

    def spread(self, style: int, count: int) -> Int[np.ndarray, " sentences"]:
        """At most `count` sentences, from all over one style's text."""
        sentences = self.sentences_of(style)
        return sentences[np.linspace(0, len(sentences) - 1, min(count, len(sentences)), dtype=int)]

    def draw(self, style: int, random: np.random.Generator) -> int:
        """Any one sentence of a style."""
        return int(random.integers(*self.style_offsets[style : style + 2]))

    def sentence(self, index: int) -> Int[np.ndarray, " words"]:
        return self.words[self.offsets[index] : self.offsets[index + 1]]

    def padded(
        self, sentences: Int[np.ndarray, "*rows"], width: int
    ) -> Int[np.ndarray, "*rows width"]:
        places = self.offsets[sentences][..., None] + np.arange(width)
        inside = places < self.offsets[sentences + 1][..., None]
        return np.where(inside, self.words[np.where(inside, places, 0)], PAD)


def encode_corpus(corpus: Corpus) -> tuple[Vocabulary, EncodedText, int]:
    """Learns a corpus's vocabulary and encodes it. Also counts the lines too long to learn from."""
    spelling_ids: dict[str, int] = collections.defaultdict(itertools.count().__next__)
    stream, offsets, style_offsets = array.array("i"), array.array("q", [0]), [0]
    raw, raw_offsets, too_long = bytearray(), array.array("q", [0]), 0
    rows = {style: np.full(len(corpus.train[style]), -1) for style in corpus.styles}
    for style in corpus.styles:
        for number, line in enumerate(corpus.train[style]):
            words = corpus.form.words(line := as_read(line))
            too_long += len(words) > MAX_WORDS
            if 0 < len(words) <= MAX_WORDS:
                stream.extend(map(spelling_ids.__getitem__, words))
                rows[style][number] = len(offsets) - 1
                offsets.append(len(stream))
                raw += line.encode()
                raw_offsets.append(len(raw))
        if len(offsets) - 1 == style_offsets[-1]:
            raise UsageError(
                f"Style {style!r} has no line of 1 to {MAX_WORDS} words. Give a sentence a line."
            )
        style_offsets.append(len(offsets) - 1)

    spelt, starts = np.frombuffer(stream, np.int32), np.frombuffer(offsets, np.int64)
    spellings, word_of = _fold_case(list(spelling_ids), spelt, starts[:-1])
    pairs = np.array(
        [(rows[a][i], rows[b][j]) for (a, b), lines in corpus.pairs.items() for i, j in lines], int
    ).reshape(-1, 2)
    lines = np.frombuffer(raw, np.uint8), np.frombuffer(raw_offsets, np.int64)
    learnt = pairs[pairs.min(axis=1) >= 0]
    text = EncodedText(word_of[spelt], starts, np.array(style_offsets), *lines, learnt)
    counts = np.stack(
        [
            np.bincount(text.words[start:end], minlength=len(spellings))
            for start, end in itertools.pairwise(starts[style_offsets])
        ]
    )
    return Vocabulary(corpus.styles, corpus.form, spellings, counts), text, too_long


def without_unknown(words: Int[np.ndarray, " words"]) -> Int[np.ndarray, " known"]:
    return words[words != UNKNOWN]


def spelt_out(
    vocabulary: Vocabulary, words: np.ndarray, offsets: np.ndarray, style_offsets: np.ndarray
) -> EncodedText:
    """A text of which only the word ids were kept. Its lines are its words, with spaces between."""
    spellings = [spelling.encode() for spelling in vocabulary.spellings]
    lines = [
        b" ".join(map(spellings.__getitem__, words[start:end].tolist()))
        for start, end in itertools.pairwise(offsets.tolist())
    ]
    raw = np.frombuffer(b"".join(lines), np.uint8), np.cumsum([0, *map(len, lines)])
    return EncodedText(words, offsets, style_offsets, *raw, np.zeros((0, 2), int))


def _fold_case(
    seen: list[str], spelt: Int[np.ndarray, " words"], starts: Int[np.ndarray, " sentences"]
) -> tuple[list[str], Int[np.ndarray, " spellings"]]:
    """Each word's usual spelling away from a sentence's start, and the word of each spelling."""
    inside = np.bincount(spelt) - np.bincount(spelt[starts], minlength=len(seen))
    spellings, index = [""] * SPECIAL_COUNT, {}
    word_of = np.zeros(len(seen), np.int32)
    for spelling_id in np.argsort(-inside, kind="stable"):
        word = seen[spelling_id].lower()
        if word not in index:
            index[word] = len(spellings)
            spellings.append(seen[spelling_id] if inside[spelling_id] else word)
        word_of[spelling_id] = index[word]
    return spellings, word_of
