"""Runs a base on token ids. `generate` advances many searches side by side."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Float

from stx_jax.backbones import int8
from stx_jax.backbones.config import TransformerConfig
from stx_jax.backbones.linear import Weights
from stx_jax.backbones.loading import Unread
from stx_jax.backbones.packing import Sequences
from stx_jax.backbones.runner import JaxRunner, Runner, Steering
from stx_jax.backbones.shortlist import Columns, Shortlist
from stx_jax.backbones.transformer import Lanes
from stx_jax.decoding.drafted import Hypothesis, Prefix, Search, Slots
from stx_jax.mesh import full_precision

SOURCE_LENGTHS = (24, 64, 256)
_ROW_LENGTHS = (16, 32, 64, 128, 256)  # of packed sentences
_MOST_LANES = 256  # a command reads so many lines at a time
_LEAST_BUSY = 0.75  # share of a pass's lanes
_SPARE_COLUMNS = 32  # for a sentence's own tokens, beside one for each token of its source


class Plan(NamedTuple):
    """The shapes of the decoder's passes."""

    passes: tuple[tuple[int, int], ...]  # lanes, and tokens in each; the most lanes first
    top_k: int  # next tokens reported; a lone one comes with its logit, not its log-probability
    spare_slots: int = 0
    source_lengths: tuple[int, ...] = SOURCE_LENGTHS
    row_lengths: tuple[int, int] = _ROW_LENGTHS[:2]  # of packed sources: the least, and the usual


# With many sentences a pass is bound by arithmetic, and a wrong draft is a waste. With few it is
# bound by reading the weights, and a long draft is free.
GREEDY = Plan(((64, 2), (32, 2), (8, 4), (1, 16)), 1)
BRANCHING = Plan(((24, 4), (2, 16)), 8, 24)


class Task(NamedTuple):
    source: Sequence[int]
    search: Search
    steering: Float[np.ndarray, " width"] | float = 0.0  # joins the decoder's embeddings
    preamble: Prefix = ()  # with no encoder: what precedes the source, read once for all tasks
    costs: Mapping[int, float] = {}  # with a shortlist: in nats, of the tokens that suit this task


class _Live(NamedTuple):
    task: Task
    slots: Slots
    columns: Columns | None


def room_for(source_tokens: int) -> int:
    """The longest rewrite, with the decoder's prompt."""
    return 3 * source_tokens // 2 + 8


def _for_device(plan: Plan, config: TransformerConfig) -> Plan:
    """An accelerator takes as many lanes as a quarter of its memory has caches for."""
    if not (memory := (jax.local_devices()[0].memory_stats() or {}).get("bytes_limit")):
        return plan
    length = plan.source_lengths[-2]
    slots = length + room_for(length) + plan.spare_slots
    row_bytes = slots * config.decoder_layers * config.key_value_width * 2 * 4
    lanes = min(_MOST_LANES, int(memory / 4 / (1.5 * row_bytes)))
    if lanes <= plan.passes[0][0]:
        return plan
    passes = ((lanes, plan.passes[0][1]), plan.passes[0], plan.passes[-1])
    return plan._replace(passes=passes, row_lengths=(plan.row_lengths[0], _ROW_LENGTHS[-1]))


class Engine:
    def __init__(
        self,
        config: TransformerConfig,
        source: Unread,
        plan: Plan = BRANCHING,
        shortlist: Shortlist | None = None,
    ) -> None:
        self._config, self._plan, self._shortlist = config, _for_device(plan, config), shortlist
        self._runner: Runner

        def load() -> Weights:
            return shortlist.applied(source.load()) if shortlist else source.load()

        if int8.is_used(config):
            from stx_jax.backbones.int8.runner import Int8Runner

            identity = f"{source.identity} {shortlist and shortlist.common.tolist()}"
            self._runner = Int8Runner(config, load, identity)
        else:
            self._runner = JaxRunner(config, load(), self._plan.row_lengths)
        self._before = functools.lru_cache(2)(self._runner.read_preamble)

    @full_precision
    def generate(self, tasks: Sequence[Task]) -> list[list[Hypothesis]]:
        """What each task's search has found by its end."""
        groups: dict[tuple[Prefix, int], list[Task]] = {}
        for task in sorted(tasks, key=lambda task: -len(task.source)):
            length = min(n for n in self._plan.source_lengths if n >= len(task.source))
            groups.setdefault((task.preamble, length), []).append(task)
        for (preamble, length), alike in sorted(groups.items(), key=lambda group: group[0]):
            self._search(alike, length, self._before(preamble))
        return [task.search.hypotheses() for task in tasks]

    @full_precision
    def encode(self, sources: Sequences) -> list[Float[np.ndarray, "length width"]]:
        """The last states of each source."""
        return self._runner.encode(sources)

    def compile(self, preamble: Prefix = ()) -> None:
        """Takes one step with few sentences and with many, at each length that has a shape."""
        if not self._runner.compiles:
            return
        edges = sorted({*_ROW_LENGTHS, *self._plan.source_lengths})
        for shorter, length in itertools.pairwise((0, *self._plan.source_lengths)):
            sizes = [max(edge + 1, 12) for edge in (0, *edges) if shorter <= edge < length]
            sizes = [size for size in sizes if size <= self._config.max_positions]
            crowd = sizes[:1] * (self._passes(length)[0][0] + 1)
            for lengths in [*([size] for size in sizes), crowd + sizes]:
                self.generate([Task([0] * n, Search((0,), (0,), 2), 0, preamble) for n in lengths])
                self.encode([[0] * n for n in lengths])

    def _passes(self, length: int) -> tuple[tuple[int, int], ...]:
        """Fewer lanes for the longest sentences, whose caches are larger."""
        return self._plan.passes[length == SOURCE_LENGTHS[-1] :]

    def _search(self, tasks: Sequence[Task], length: int, before: Any) -> None:
        """A finished sentence leaves its lane at once, and its row of the cache is filled anew."""
        runner, passes = self._runner, self._passes(length)
        if len(tasks) <= 2 * passes[-1][0]:
            passes = passes[-1:]
        most, size = passes[0][0], room_for(length) + self._plan.spare_slots
        rows = most if len(passes) == 1 else 3 * most // 2
        rows = rows if runner.compiles else min(rows, len(tasks))
        sources, cache = runner.empty_cache(rows, length), runner.empty_cache(rows, size)
        waiting, live = list(tasks), dict[int, _Live]()
        while waiting or live:
            if waiting and len(live) < most:
                free = [row for row in range(rows) if row not in live][: len(waiting)]
                new, waiting = waiting[: len(free)], waiting[len(free) :]
                sources = runner.store(sources, free, [task.source for task in new], before)
                for row, task in zip(free, new, strict=True):
                    live[row] = _Live(task, Slots(size), self._columns(task, length))
            count, width = self._shape(passes, len(live))
            chosen = dict(itertools.islice(live.items(), count))
            lanes, asked = _lanes(chosen, (count, width), size)
            steering = self._steering(list(chosen.values()), count)
            best, cache = runner.extend(lanes, steering, self._plan.top_k, before, sources, cache)
            for (row, (task, _, columns)), prefixes, scores, found in zip(
                chosen.items(), asked, *best, strict=False
            ):
                tokens = (columns.tokens[found] if columns else found).tolist()
                for prefix, *choices in zip(prefixes, tokens, scores.tolist(), strict=False):
                    task.search.choices.setdefault(prefix, list(zip(*choices, strict=True)))
                if not task.search.advance():
                    del live[row]

    def _shape(self, passes: Sequence[tuple[int, int]], live: int) -> tuple[int, int]:
        if self._runner.compiles:
            return next((shape for shape in passes if live >= _LEAST_BUSY * shape[0]), passes[-1])
        count = min(live, passes[0][0])
        return count, int(np.interp(1 / count, *np.transpose([(1 / n, w) for n, w in passes])))

    def _columns(self, task: Task, length: int) -> Columns | None:
        if not self._shortlist:
            return None
        return self._shortlist.columns(task.costs, length + _SPARE_COLUMNS)

    def _steering(self, chosen: Sequence[_Live], count: int) -> Steering:
        chosen = [*chosen, *[chosen[0]] * (count - len(chosen))]
        vectors = np.zeros((count, 1, self._config.width), np.float32)
        for lane, each in enumerate(chosen):
            vectors[lane] = each.task.steering
        if not self._shortlist:
            return Steering(vectors)
        columns, common = [c for *_, c in chosen if c], len(self._shortlist.common)
        own_tokens = np.stack([each.tokens[common:] for each in columns])
        return Steering(vectors, own_tokens, np.stack([each.bias for each in columns])[:, None])


def _lanes(
    chosen: Mapping[int, _Live], shape: tuple[int, int], size: int
) -> tuple[Lanes, list[list[Prefix]]]:
    """Idle lanes and places write to a slot out of range, which is dropped."""
    rows, lengths = np.zeros((2, shape[0]), np.int32)
    tokens, positions = np.zeros((2, *shape), np.int32)
    slots, mask = np.full(shape, size, np.int32), np.zeros((*shape, size), bool)
    slot_positions, asked = np.zeros((shape[0], size), np.int32), []
    for lane, (row, (task, held, _)) in enumerate(chosen.items()):
        rows[lane], lengths[lane] = row, len(task.source)
        asked.append(held.place(task.search.wanted(shape[1]), shape[1]))
        for place, prefix in enumerate(asked[-1]):
            line = np.array(held.lines[prefix])
            tokens[lane, place], positions[lane, place] = prefix[-1], len(prefix) - 1
            slots[lane, place], mask[lane, place][line] = line[-1], True
            slot_positions[lane][line] = np.arange(len(line))
    lanes: Any = tokens, positions, rows, slots, mask, slot_positions, lengths
    return Lanes(*lanes), asked
