"""Generated restaurant reviews: a corpus that needs no download and little training."""

import dataclasses
import random
import zlib
from collections.abc import Sequence

from stx_jax.corpora.corpus import Corpus
from stx_jax.errors import UsageError, unknown

TOY_STYLES = ("negative", "positive", "neutral")
_REFERENCE_SETS = 2

_CONTENT = {
    "dish": "soup pizza salad steak pasta curry burger coffee bread cake fish rice tea chicken",
    "person": "waiter waitress chef manager owner host cashier driver",
    "room": "room patio kitchen bar table garden lobby counter",
    "venue": "cafe diner bakery restaurant pub hotel bistro place",
    "meal": "breakfast lunch dinner brunch",
    "day": "monday tuesday friday saturday sunday",
    "relative": "wife husband sister brother friend mother father",
}
# Each slot's words in the order of TOY_STYLES. Any word of a slot is a right rewrite.
_STYLE_WORDS = {
    "taste": ("bland stale greasy soggy", "delicious fresh tasty flavorful", "plain simple basic"),
    "manner": ("rude careless lazy hostile", "friendly helpful kind polite", "quiet formal busy"),
    "look": ("dirty noisy cramped gloomy", "clean cozy lovely bright", "modest standard typical"),
    "overall": ("terrible awful horrible bad", "great excellent amazing good", "okay average fair"),
    "felt": ("hated disliked regretted", "loved enjoyed adored", "tried noticed sampled"),
    "mood": ("angry upset annoyed unhappy", "happy pleased delighted glad", "calm unmoved neutral"),
}
_TEMPLATES = (
    "the {dish} was {taste}",
    "the {dish} at this {venue} is {taste}",
    "the {dish} was {taste} and the {person} was {manner}",
    "my {relative} ordered the {dish} and it was {taste}",
    "they served us {taste} {dish} for {meal}",
    "our {person} was {manner}",
    "the {person} at the {venue} was very {manner}",
    "the {manner} {person} brought our {dish}",
    "the {room} of this {venue} is {look}",
    "we had {meal} in the {look} {room}",
    "the {room} was {look} and the {dish} was {taste}",
    "this {venue} is {overall} for {meal}",
    "{overall} {dish} and {manner} service",
    "the {meal} menu at the {venue} was {overall}",
    "i {felt} the {dish}",
    "my {relative} {felt} the {dish} at this {venue}",
    "my {relative} was {mood} with the {dish}",
    "we left the {venue} {mood} after {meal}",
)
_OPENINGS = ("", "", "", "", "honestly ,", "i think", "on {day}", "last {day}", "as usual ,")
_ENDINGS = (".", ".", ".", ".", "!", "today .", "this time .", "again .")


def toy_corpus(
    sentences_per_style: int = 4000, seed: int = 0, styles: Sequence[str] = ("negative", "positive")
) -> Corpus:
    """Lower-case tokenised reviews. `sentences_per_style` is the size of the training split."""
    for style in styles:
        if style not in TOY_STYLES:
            raise unknown("toy style", style, TOY_STYLES)
    if sentences_per_style < 1:
        raise UsageError("The toy corpus needs at least one sentence per style.")
    rng = random.Random(seed)
    held_out = min(200, max(20, sentences_per_style // 10))
    sizes = {"train": sentences_per_style, "dev": held_out, "test": held_out}
    frames = {style: _frames(sizes, rng) for style in styles}
    train, dev, test = (
        {style: [_fill(frame, style, rng) for frame in frames[style][split]] for style in styles}
        for split in sizes
    )
    corpus = Corpus(tuple(styles), train, dev, test)
    references = {
        (source, target): [
            [_fill(frame, target, rng) for frame in frames[source]["test"]]
            for _ in range(_REFERENCE_SETS)
        ]
        for source, target in corpus.directions
    }
    return dataclasses.replace(corpus, references=references)


def toy_style_words(style: str) -> frozenset[str]:
    """The words that only `style` uses, so that a test can judge a rewrite exactly."""
    index = TOY_STYLES.index(style)
    return frozenset(word for slot in _STYLE_WORDS.values() for word in slot[index].split())


def _frames(sizes: dict[str, int], rng: random.Random) -> dict[str, list[str]]:
    """Sentences with their content chosen and their style slots still open, by split."""
    frames: dict[str, list[str]] = {split: [] for split in sizes}
    while any(len(frames[split]) < size for split, size in sizes.items()):
        parts = " ".join(map(rng.choice, (_OPENINGS, _TEMPLATES, _ENDINGS))).split()
        frame = " ".join(
            rng.choice(_CONTENT[part[1:-1]].split()) if part[1:-1] in _CONTENT else part
            for part in parts
        )
        # The frame decides the split, so no rewrite of a held-out sentence is trained on.
        split = {0: "dev", 1: "test"}.get(zlib.crc32(frame.encode()) % 10, "train")
        if len(frames[split]) < sizes[split] and (split == "train" or frame not in frames[split]):
            frames[split].append(frame)
    return frames


def _fill(frame: str, style: str, rng: random.Random) -> str:
    index = TOY_STYLES.index(style)
    return " ".join(
        rng.choice(_STYLE_WORDS[part[1:-1]][index].split()) if part.startswith("{") else part
        for part in frame.split()
    )
