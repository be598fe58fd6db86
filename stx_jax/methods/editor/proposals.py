"""Where in a sentence to look, and which edits there are worth a closer reading."""

import math

import numpy as np
from jaxtyping import Int

from stx_jax.methods.editor.draft import Draft, Move
from stx_jax.methods.editor.kernels import HOLE_TOKENS, Proposals
from stx_jax.methods.editor.losses import HOLE_GOES_ON
from stx_jax.methods.editor.objective import Objective, evidence
from stx_jax.methods.editor.table import StylePair
from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE
from stx_jax.style.word_ids import PAD

_SPAN_WORDS = 4
_CONTENT = 0.6  # a word with more content than this is never inside a free edit
_TELLING_MARK = 1.5  # a closing mark that leans less than this is left as the writer chose it
_TABLE_MOVES = 48
_PER_SPAN = 1.0  # nats off each further fill of one span, so that the shortlist covers several


def table_moves(draft: Draft, objective: Objective) -> list[Move]:
    """Learnt substitutions, the likeliest first."""
    pair = objective.pair
    content = pair.content_of(draft.ids)
    found: dict[tuple[int, int, tuple[int, ...]], float] = {}
    for entry in sorted(pair.table.matches(draft.ids), key=lambda entry: -entry.odds):
        span = slice(entry.start, entry.end)
        is_closing_mark = entry.end == len(draft.words) and _ends_in_plain_mark(draft, pair)
        if not any(draft.locked[span]) and (pair.literal or not is_closing_mark):
            cost = objective.table_cost(entry, float(content[span].sum()))
            found[entry[:3]] = min(cost, found.get(entry[:3], math.inf))
    return [Move(*edit, cost) for edit, cost in found.items()][:_TABLE_MOVES]


def _ends_in_plain_mark(draft: Draft, pair: StylePair) -> bool:
    return not draft.words[-1][0].isalnum() and pair.leaning[draft.ids[-1]] < _TELLING_MARK


def pick_spans(
    draft: Draft, pair: StylePair, count: int, intensify: bool
) -> Int[np.ndarray, "spans 2"]:
    """The stretches of 0 to 4 words that hold the most style for their length."""
    ids = list(draft.ids)
    style = np.clip(draft.by_word(evidence(draft.readings)) * (-1 if intensify else 1), -0.5, 3)
    content = pair.content_of(ids, intensify)
    barred = np.array(draft.locked) | (content > _CONTENT)
    barred[-1] |= _ends_in_plain_mark(draft, pair)
    telling = pair.leaning[ids] * (-1 if intensify else 1) >= STYLE_WORD_EVIDENCE
    worth = (style - content - 0.6).tolist()
    ahead = np.r_[np.maximum(style, 0) * np.logical_not(draft.locked), 0, 0].tolist()
    spans = []
    for start in range(len(ids)):
        if pair.literal < 1:
            spans.append((0.6 * max(ahead[start], 0.8 * ahead[start + 1]) - 0.5, start, start))
        for end in range(start + 1, min(start + _SPAN_WORDS, len(ids)) + 1):
            if barred[end - 1] or draft.offsets[end] - draft.offsets[start] > HOLE_TOKENS:
                break
            if pair.literal == 1 and not telling[start:end].any():
                continue
            inside = worth[start:end]
            priority = 0.5 * (sum(inside) + max(inside)) - 0.25 * (end - start - 1)
            spans.append((max(priority, 0.4 * ahead[end] - 0.6 * (end - start)), start, end))
    return np.array([span[1:] for span in sorted(spans, reverse=True)[:count]], int).reshape(-1, 2)


def free_moves(
    draft: Draft,
    objective: Objective,
    spans: Int[np.ndarray, "spans 2"],
    proposals: Proposals,
    intensify: bool,
    count: int,
) -> list[Move]:
    """The model's own fills, judged for now by the holes' likelihoods and the words' leanings."""
    fills = draft.vocabulary.word_of_token[np.asarray(proposals.fills)[: len(spans)]]
    likelihood = np.asarray(proposals.likelihood)[: len(spans)]
    original = np.asarray(proposals.original)[:, : len(spans), None]
    pair, (starts, ends) = objective.pair, spans.T

    def over_spans(by_word: np.ndarray) -> np.ndarray:
        totals = np.r_[0, np.cumsum(by_word)]
        return (totals[ends] - totals[starts])[:, None]

    removed, added = (ends - starts)[:, None], (fills != PAD).sum(axis=-1)
    # Holes in training were mostly short; a sentence's own likelihood has no such liking.
    per_token = -math.log(HOLE_GOES_ON)
    original = original + per_token * over_spans(np.diff(draft.offsets))
    leaning = pair.leaning[fills]
    changes = np.stack(
        [
            likelihood + per_token * added - original[1],
            original[0] - original[1] - leaning.sum(axis=-1),
            np.maximum(leaning - 1, 0).sum(-1)
            - over_spans(draft.by_word(objective.leftover(draft.readings))),
        ],
        axis=-1,
    )
    content = pair.content_of(draft.ids, intensify)
    invented = 0.5 * (pair.rarity[fills] * np.clip(1.3 + leaning, 0, 1) * (fills != PAD)).sum(-1)
    recovery = np.minimum(original[int(intensify)], 0)
    costs = objective.free_cost(recovery, removed, added, over_spans(content) + invented)
    estimates = objective.gains(objective.measures(draft.readings), changes, costs)
    estimates -= _PER_SPAN * np.argsort(np.argsort(-estimates, axis=1), axis=1)

    moves: list[Move] = []
    for place in np.argsort(-estimates, axis=None):
        span, fill = divmod(place, fills.shape[1])
        start, end = spans[span].tolist()
        old, new = draft.ids[start:end], tuple(filter(None, fills[span, fill].tolist()))
        is_smaller_edit = old and new and (old[0] == new[0] or old[-1] == new[-1])
        if old != new and not is_smaller_edit and likelihood[span, fill] > -1e6:
            moves.append(Move(start, end, new, float(costs[span, fill])))
            if len(moves) == count:
                break
    return moves
