"""The training split as word ids, made in one pass over the text."""

import array
import collections
import dataclasses
import itertools

import numpy as np
from jaxtyping import Int

from stx_jax.contracts import PAD, SPECIAL_COUNT
from stx_jax.corpora.corpus import Corpus
from stx_jax.errors import UsageError
from stx_jax.style.tokenizer import Tokenizer
from stx_jax.style.vocabulary import Vocabulary

MAX_WORDS = 120  # in a sentence, marks included; longer ones are neither learnt nor rewritten


@dataclasses.dataclass(frozen=True)
class EncodedText:
    words: Int[np.ndarray, " words"]
    offsets: Int[np.ndarray, " sentences+1"]  # where each sentence starts in `words`
    style_offsets: Int[np.ndarray, " styles+1"]  # where each style starts among the sentences

    def sentences_of(self, style: int) -> Int[np.ndarray, " sentences"]:
        return np.arange(self.style_offsets[style], self.style_offsets[style + 1])

    def spread(self, style: int, count: int) -> Int[np.ndarray, " sentences"]:
        """At most `count` sentences, from all over one style's text."""
        sentences = self.sentences_of(style)
        return sentences[np.linspace(0, len(sentences) - 1, min(count, len(sentences)), dtype=int)]

    def sentence(self, index: int) -> Int[np.ndarray, " words"]:
        return self.words[self.offsets[index] : self.offsets[index + 1]]

    def padded(
        self, sentences: Int[np.ndarray, "*rows"], width: int
    ) -> Int[np.ndarray, "*rows width"]:
        places = self.offsets[sentences][..., None] + np.arange(width)
        inside = places < self.offsets[sentences + 1][..., None]
        return np.where(inside, self.words[np.where(inside, places, 0)], PAD)


def encode_corpus(corpus: Corpus, vocab_size: int) -> tuple[Vocabulary, EncodedText, int]:
    """Learns a corpus's vocabulary and encodes it. Also counts the lines too long to learn from."""
    spelling_ids: dict[str, int] = collections.defaultdict(itertools.count().__next__)
    stream, offsets, style_offsets = array.array("i"), array.array("q", [0]), [0]
    too_long = 0
    for style in corpus.styles:
        for line in corpus.train[style]:
            words = corpus.form.words(line)
            too_long += len(words) > MAX_WORDS
            if 0 < len(words) <= MAX_WORDS:
                stream.extend(map(spelling_ids.__getitem__, words))
                offsets.append(len(stream))
        if len(offsets) - 1 == style_offsets[-1]:
            raise UsageError(
                f"Style {style!r} has no line of 1 to {MAX_WORDS} words. Give a sentence a line."
            )
        style_offsets.append(len(offsets) - 1)

    spelt, starts = np.frombuffer(stream, np.int32), np.frombuffer(offsets, np.int64)
    spellings, word_of = _fold_case(list(spelling_ids), spelt, starts[:-1])
    text = EncodedText(word_of[spelt], starts, np.array(style_offsets))
    counts = np.stack(
        [
            np.bincount(text.words[start:end], minlength=len(spellings))
            for start, end in itertools.pairwise(starts[style_offsets])
        ]
    )
    # Styles are sampled evenly, so a small style gets as many pieces as a large one.
    totals = counts.sum(axis=1, keepdims=True)
    evened = np.ceil((counts * totals.max() / totals).sum(axis=0)).astype(int).tolist()
    word_counts = {s.lower(): count for s, count in zip(spellings, evened, strict=True) if count}
    tokenizer = Tokenizer.train(word_counts, vocab_size)
    return Vocabulary(corpus.form, spellings, counts, tokenizer), text, too_long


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
