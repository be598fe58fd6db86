"""Style codes (Lin et al.): a voice, which sets a sentence's build, and words for it to use."""

import zlib
from typing import NamedTuple

import numpy as np

from stx_jax.contracts import Request
from stx_jax.methods.adapter.lexicon import WORD, Lexicon

_DRAWN_WORDS = 2


class Code(NamedTuple):
    voice: int = 0
    words: tuple[str, ...] = ()


def generator_for(request: Request, *salt: int) -> np.random.Generator:
    """The same for a sentence wherever it stands in the input."""
    return np.random.default_rng([request.seed % 2**32, zlib.crc32(request.text.encode()), *salt])


def drawn(request: Request, voices: int, lexicon: Lexicon) -> Code:
    """Each voice comes once before any comes again. Seed 0 starts with the usual wording."""
    order = generator_for(request).permutation(voices + 1) if request.seed else range(voices + 1)
    turn, place = divmod(request.draw, voices + 1)
    if not (turn or (request.seed and not order[place])):
        return Code(int(order[place]))
    used = set(WORD.findall(" ".join([request.text, *request.others]).lower()))
    costs = {w: cost for w, cost in lexicon.replacements(request.text).items() if w not in used}
    luck = generator_for(request, request.draw).gumbel(size=len(costs))
    ranked = sorted(zip(np.array([*costs.values()]) - luck, costs, strict=True))
    return Code(int(order[place]), tuple(word for _, word in ranked[:_DRAWN_WORDS]))
