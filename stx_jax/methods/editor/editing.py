"""The search for one sentence. It asks its questions of the model by yielding them."""

import math
from collections.abc import Generator
from typing import Any

import numpy as np

from stx_jax.contracts import Candidate, Request
from stx_jax.decoding.fixed_shapes import MAX_TOKENS
from stx_jax.methods.editor.draft import Draft, Move
from stx_jax.methods.editor.objective import Direction, leftover, measures
from stx_jax.methods.editor.proposals import free_moves, pick_spans, table_moves
from stx_jax.methods.editor.windows import cut_windows, measured
from stx_jax.style.vocabulary import Vocabulary

Question = tuple[str, list[dict[str, Any]]]  # a kernel's name, and its rows
Asking = Generator[Question, list[Any], Any]
_REPEAT_COST = 6.0  # edits made side by side often agree, as in "rude and rude"
_LITTLE = 0.5  # nats of leftover source style that are not worth another round


class Editing:
    def __init__(
        self,
        request: Request,
        styles: tuple[int, int],
        direction: Direction,
        vocabulary: Vocabulary,
    ) -> None:
        self.request, self.direction, self.config = request, direction, direction.config
        self.styles, self.vocabulary = np.array(styles, np.int32), vocabulary
        self.goal = self.config.goal * request.level

    def run(self) -> Asking:
        """Returns the candidates. A round makes every worthwhile edit that touches no other."""
        request, config = self.request, self.config
        ids = tuple(self.vocabulary.ids(request.words))
        draft = Draft(request.words, ids, request.protected, self.vocabulary)
        yield from self._read([draft])
        if request.source == request.target:
            self.goal += max(0.0, measures(draft.readings)[1])
        finalists: dict[tuple[str, ...], Draft] = {}
        for _ in range(config.rounds):
            moves = yield from self._moves(draft)
            options = [draft.after(combined) for combined in self._combinations(draft, moves)]
            distinct = {
                o.words: o for o in reversed(options) if o.words and len(o.tokens) <= MAX_TOKENS
            }
            options = [
                o for o in options if distinct.get(o.words) is o and o.words not in finalists
            ]
            options = options[: config.finalists + 3 * (request.count - 1)]
            yield from self._read(options)
            finalists |= {option.words: option for option in options}
            best = max(options[: config.finalists], key=self._worth, default=None)
            if best is None or self._worth(best) <= self._worth(draft):
                break
            draft = best
            _, margin, _ = measures(draft.readings)
            left = draft.by_word(leftover(draft.readings)) @ np.logical_not(draft.locked)
            if margin >= self.goal and left < _LITTLE:
                break
        if not draft.moves and (request.level < 1 or self.direction.literal == 1):
            return []  # a weak setting, or a style of sure substitutes, never forces an edit
        scored = [Candidate(words, self._score(option)) for words, option in finalists.items()]
        return sorted(scored, key=lambda candidate: -candidate.score)

    def _read(self, drafts: list[Draft]) -> Asking:
        answers = yield "read", [self._row(draft) for draft in drafts]
        for draft, likelihood in zip(drafts, answers, strict=True):
            leaning = draft.by_token(self.direction.leaning[list(draft.ids)])
            draft.readings = np.vstack([likelihood[:, : len(draft.tokens)], leaning])

    def _row(self, draft: Draft, **columns: np.ndarray) -> dict[str, Any]:
        return {"tokens": draft.tokens, "styles": self.styles, **columns}

    def _cost(self, draft: Draft) -> float:
        return draft.cost + _REPEAT_COST * max(
            0, _repeats(draft.words) - _repeats(self.request.words)
        )

    def _worth(self, draft: Draft) -> float:
        level = self.request.level
        value = self.direction.value(measures(draft.readings), level, self.goal)
        return float(value) - self._cost(draft) - draft.moves * self.direction.reluctance(level)

    def _score(self, draft: Draft) -> float:
        """Comparable between the levels that one search for a sentence goes through."""
        if self.request.level < 1:
            return self._worth(draft)
        goal = self.goal - self.config.goal * (self.request.level - 1)
        return float(self.direction.value(measures(draft.readings), 1.0, goal)) - self._cost(draft)

    def _gains(self, now: np.ndarray, changes: np.ndarray, costs: np.ndarray) -> np.ndarray:
        value, level = self.direction.value, self.request.level
        gain = value(now + changes, level, self.goal) - value(now, level, self.goal)
        return gain - costs - self.direction.reluctance(level)

    def _moves(self, draft: Draft) -> Asking:
        """A shortlist of single edits, each with what it changes nearby."""
        config, direction, now = self.config, self.direction, measures(draft.readings)
        intensify = self.request.source == self.request.target
        moves = [] if intensify else table_moves(draft, direction)
        spans = pick_spans(draft, direction, config.spans, intensify)
        if len(spans) and (direction.literal < 1 or now[1] < self.goal):
            starts, ends = np.array(draft.offsets, np.int32)[np.resize(spans, (config.spans, 2)).T]
            (proposals,) = yield "propose", [self._row(draft, starts=starts, ends=ends)]
            room = config.shortlist * (1 + (self.request.count > 1))
            moves = moves[: round(config.shortlist * (0.25 + direction.literal))]
            moves += free_moves(
                draft,
                direction,
                spans,
                proposals,
                intensify,
                lambda changes, costs: self._gains(now, changes, costs),
                max(room - len(moves), config.shortlist // 2),
            )
        cheapest = {move[:3]: move for move in sorted(moves, key=lambda move: -move.cost)}
        return (yield from self._measured(draft, list(cheapest.values())))

    def _measured(self, draft: Draft, moves: list[Move]) -> Asking:
        size = self.config.shortlist
        windows = cut_windows(draft, moves, self.direction, size * math.ceil(len(moves) / size))
        rows = [
            self._row(
                draft, starts=windows.starts[i : i + size], windows=windows.tokens[i : i + size]
            )
            for i in range(0, len(moves), size)
        ]
        answers = yield "read_windows", rows
        if not moves:
            return []
        return measured(draft, moves, windows, np.concatenate(answers, axis=1), self.config)

    def _combinations(self, draft: Draft, moves: list[Move]) -> list[list[Move]]:
        """Each move with the best others that go with it, the most promising first."""
        if not moves:
            return []
        changes, costs = np.array([m.change for m in moves]), np.array([m.cost for m in moves])
        starts, ends = np.array([move[:2] for move in moves]).T
        apart = (starts[:, None] > ends) | (ends[:, None] < starts)
        now = measures(draft.readings)
        totals, state = self._gains(now, changes, costs), now + changes
        chosen, possible, rows = np.eye(len(moves), dtype=bool), apart.copy(), np.arange(len(moves))
        while True:
            gains = np.where(possible, self._gains(state[:, None], changes, costs), 0)
            best = gains.argmax(axis=1)
            grows = gains[rows, best] > 0
            if not grows.any():
                break
            chosen[rows, best] |= grows
            totals, state = (
                totals + gains[rows, best] * grows,
                state + changes[best] * grows[:, None],
            )
            possible &= apart[best] & grows[:, None]
        order = np.argsort(-totals, kind="stable")
        return [[moves[index] for index in np.flatnonzero(chosen[row])] for row in order]


def _repeats(words: tuple[str, ...]) -> int:
    return sum(word.isalpha() and word in words[max(0, i - 2) : i] for i, word in enumerate(words))
