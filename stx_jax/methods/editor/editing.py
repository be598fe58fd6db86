"""The search for one sentence, as the steps between the model's answers."""

import dataclasses
import math

import numpy as np
from jaxtyping import Float

from stx_jax.decoding.fixed_shapes import MAX_TOKENS, Row
from stx_jax.methods.editor.config import DecodeConfig
from stx_jax.methods.editor.draft import Draft, Move
from stx_jax.methods.editor.kernels import Proposals
from stx_jax.methods.editor.objective import Objective
from stx_jax.methods.editor.proposals import free_moves, pick_spans, table_moves
from stx_jax.methods.editor.table import StylePair
from stx_jax.methods.editor.windows import cut_windows, measured
from stx_jax.methods.words.adapter import WordCandidates, WordRequest

Likelihoods = list[Float[np.ndarray, "2 *rows tokens"]]
_LITTLE = 0.5  # nats of leftover source style that are not worth another round


class Editing:
    """A round is `holes`, `windows`, `options` and `advance`. It makes every worthwhile edit."""

    def __init__(self, request: WordRequest, pair: StylePair, config: DecodeConfig) -> None:
        self.request, self.pair, self.config = request, pair, config
        self.objective = Objective(config, pair, request.words, request.level)
        self.intensify = request.source == request.target
        ids = tuple(pair.vocabulary.ids(request.words))
        self.draft = Draft(request.words, ids, request.protected, pair.vocabulary)
        self.finalists: dict[tuple[str, ...], Draft] = {}

    def row(self, draft: Draft, **columns: np.ndarray) -> Row:
        return {"tokens": draft.tokens, "styles": self.pair.styles, **columns}

    def begin(self, likelihoods: Likelihoods) -> None:
        self._record([self.draft], likelihoods)
        if self.intensify:
            margin = self.objective.measures(self.draft.readings)[1]
            self.objective = dataclasses.replace(self.objective, head_start=max(0.0, margin))

    def holes(self) -> list[Row]:
        """The spans for which the model should propose fills."""
        draft, count = self.draft, self.config.spans
        self._now = self.objective.measures(draft.readings)
        self._spans = pick_spans(draft, self.pair, count, self.intensify)
        if not len(self._spans) or (self.pair.literal == 1 and self._now[1] >= self.objective.goal):
            return []
        starts, ends = np.array(draft.offsets, np.int32)[np.resize(self._spans, (count, 2)).T]
        return [self.row(draft, starts=starts, ends=ends)]

    def windows(self, proposed: list[Proposals]) -> list[Row]:
        """A shortlist of single edits, each to be read with the words after it."""
        draft, objective, size = self.draft, self.objective, self.config.shortlist
        moves = [] if self.intensify else table_moves(draft, objective)
        for proposals in proposed:
            moves = moves[: round(size * (0.25 + self.pair.literal))]
            room = max(size * (1 + (self.request.rewrites > 1)) - len(moves), size // 2)
            moves += free_moves(draft, objective, self._spans, proposals, self.intensify, room)
        cheapest = {move[:3]: move for move in sorted(moves, key=lambda move: -move.cost)}
        self._moves = [m for m in cheapest.values() if self.request.avoid.isdisjoint(m.ids)]
        rows = size * math.ceil(len(self._moves) / size)
        self._windows = cut = cut_windows(draft, self._moves, objective, rows)
        return [
            self.row(draft, starts=cut.starts[i : i + size], windows=cut.tokens[i : i + size])
            for i in range(0, rows, size)
        ]

    def options(self, likelihoods: Likelihoods) -> list[Row]:
        """The most promising sentences that those edits make together, to be read whole."""
        self._options = []
        if likelihoods:
            read = np.concatenate(likelihoods, axis=1)
            moves = measured(self.draft, self._moves, self._windows, read, self.objective)
            distinct: dict[tuple[str, ...], Draft] = {}
            for option in map(self.draft.after, self._combinations(moves)):
                if option.words and len(option.tokens) <= MAX_TOKENS:
                    distinct.setdefault(option.words, option)
            new = [option for words, option in distinct.items() if words not in self.finalists]
            self._options = new[: self.config.finalists + 3 * (self.request.rewrites - 1)]
        return list(map(self.row, self._options))

    def advance(self, likelihoods: Likelihoods) -> bool:
        """Takes the best option, and says whether another round is worth it."""
        objective = self.objective
        self._record(self._options, likelihoods)
        self.finalists |= {option.words: option for option in self._options}
        best = max(self._options[: self.config.finalists], key=objective.worth, default=None)
        if best is None or objective.worth(best) <= objective.worth(self.draft):
            return False
        self.draft = best
        left = best.by_word(objective.leftover(best.readings)) @ np.logical_not(best.locked)
        return bool(objective.measures(best.readings)[1] < objective.goal or left >= _LITTLE)

    def candidates(self) -> WordCandidates:
        level = self.request.level
        if not self.draft.moves and (level < 1 or self.pair.literal == 1):
            return []  # a weak level, or a style of sure substitutes, never forces an edit
        # Levels above 1 are scored as 1, so that one sentence's scores compare between them.
        worth = dataclasses.replace(self.objective, level=min(level, 1.0)).worth
        scored = [(words, worth(option)) for words, option in self.finalists.items()]
        return sorted(scored, key=lambda candidate: -candidate[1])

    def _record(self, drafts: list[Draft], likelihoods: Likelihoods) -> None:
        for draft, likelihood in zip(drafts, likelihoods, strict=True):
            leaning = draft.by_token(self.pair.leaning[list(draft.ids)])
            draft.readings = np.vstack([likelihood[:, : len(draft.tokens)], leaning])

    def _combinations(self, moves: list[Move]) -> list[list[Move]]:
        """Each move with the best others that touch neither it nor each other, the best first."""
        changes, costs = np.array([m.change for m in moves]), np.array([m.cost for m in moves])
        starts, ends = np.array([move[:2] for move in moves]).T
        apart = (starts[:, None] > ends) | (ends[:, None] < starts)
        totals, state = self.objective.gains(self._now, changes, costs), self._now + changes
        chosen, possible, rows = np.eye(len(moves), dtype=bool), apart.copy(), np.arange(len(moves))
        while True:
            gains = np.where(possible, self.objective.gains(state[:, None], changes, costs), 0)
            best = gains.argmax(axis=1)
            grows = gains[rows, best] > 0
            if not grows.any():
                break
            chosen[rows, best] |= grows
            totals = totals + gains[rows, best] * grows
            state = state + changes[best] * grows[:, None]
            possible &= apart[best] & grows[:, None]
        order = np.argsort(-totals, kind="stable")
        return [[moves[index] for index in np.flatnonzero(chosen[row])] for row in order]
