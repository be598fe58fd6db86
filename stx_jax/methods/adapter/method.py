"""Rewrites with a base and its adapters."""

import functools
import threading
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

import jax
import numpy as np
from jaxtyping import Float

from stx_jax.backbones.base import Base
from stx_jax.backbones.engine import Engine, Plan, Task, room_for
from stx_jax.backbones.hub import PIN, Pin, Pretrained
from stx_jax.config import ModelSettings
from stx_jax.contracts import Candidate, Dial, Params, Request, Tables
from stx_jax.decoding.drafted import Search
from stx_jax.methods.adapter import config
from stx_jax.methods.adapter.lexicon import LEXICON, Lexicon
from stx_jax.methods.adapter.steering import Controls, context
from stx_jax.methods.adapter.wording import Wording
from stx_jax.methods.pretrained import model
from stx_jax.methods.pretrained.adjustment import Adjustment, spellings
from stx_jax.methods.pretrained.surface import UNSPELT
from stx_jax.methods.protocol import Writer
from stx_jax.style.scorer import Judge, StyleScorer
from stx_jax.text.edits import as_typed, plainly

# Most words change, so the source is a poor draft, and many lanes pay better than long ones.
_PLAN = Plan(((32, 3), (6, 8), (1, 16)), 4, 16, (48, 256), (32, 128))
_STRENGTHS = (0.0, 0.25, 0.5, 0.75, 1.0)
_CAUTION = 2.5  # nats
_LONGEST = 120  # tokens in a sentence
_REMEMBERED = 4096  # texts; the plan, the checks and the critic all ask about the same ones
Logits = Float[np.ndarray, "texts styles"]


class _Way(NamedTuple):
    """One search."""

    strength: float
    code: int = 0
    hold: float = 0.0  # beyond the config's
    branches: int = 0


class _OverlappingStyles(StyleScorer):
    """A sentence may pass as several styles, as much that is plain is formal too."""

    def __init__(self, measure: Callable[[Sequence[str]], Logits], styles: int) -> None:
        self._measure, self._styles, self._known = measure, styles, dict[str, np.ndarray]()

    def logits(self, texts: Sequence[str]) -> Logits:
        known = self._known = self._known if len(self._known) < _REMEMBERED else {}
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, self._measure(new), strict=True))
        return np.reshape([known[text] for text in texts], (len(texts), self._styles))

    odds = logits


class Adapted(Writer):
    model_config: ClassVar[type] = config.ModelConfig
    decode_config: ClassVar[type] = config.DecodeConfig
    rewrite_config: ClassVar[type] = config.RewordingConfig
    rewords = True

    def __init__(self, settings: ModelSettings, styles: Sequence[str], tables: Tables) -> None:
        super().__init__(settings, styles, tables)
        self.base = Base(Pretrained.from_pin(Pin.from_bytes(tables[PIN])))
        self.controls = Controls(len(styles), settings.model.codes)
        lexicon, decode = Lexicon.from_bytes(tables[LEXICON]), settings.decode
        self._wording = Wording(self.base, lexicon, decode.novelty, decode.shortlist)
        self._loading, self._loaded = threading.Lock(), list[tuple[Params, Engine]]()

    def generate(
        self, params: Params, tables: Tables, requests: Sequence[Request]
    ) -> list[list[Candidate]]:
        vectors = np.asarray(model.steering(self.base.config, params["learnt"]), np.float32)
        tasks = [self._tasks(request, vectors) for request in requests]
        self._engine(params).generate([task for some in tasks for task in some])
        return list(map(self._candidates, requests, tasks))

    def dial(self, tables: Tables) -> Dial:
        first = int(np.searchsorted(_STRENGTHS, self.settings.decode.strength))
        return Dial(_STRENGTHS, first)

    def judge(self, params: Params) -> Judge:
        measure = functools.partial(self._style_logits, params)
        return Judge(_OverlappingStyles(measure, len(self.styles)), lambda level: 0.0)

    def fits(self, text: str) -> bool:
        return len(self.base.encode([plainly(text)])[0]) <= min(self.base.longest, _LONGEST)

    def warmup(self, params: Params, tables: Tables, requests: Sequence[Request]) -> None:
        self._engine(params).compile()

    def _tasks(self, request: Request, vectors: Float[np.ndarray, "controls width"]) -> list[Task]:
        base, style, decode = self.base, self.styles.index(request.target), self.settings.decode
        around = context(request.before, request.after)
        draft, around_tokens = base.encode([plainly(request.text), plainly(around)])
        source, ended = base.as_source(draft, around_tokens), (*draft, base.end)
        avoided, costs = spellings(base, request.avoid), self._wording.costs(request.text, draft)
        longest = min(room_for(max(len(draft), 24)), base.config.max_positions)
        margin, tasks = decode.margin + np.log(request.count), []
        for strength, code, hold, branches in self._ways(request):
            adjust = Adjustment(ended, decode.hold + hold, {}, avoided)
            search = Search(
                base.prompt, ended, longest, (branches,) * bool(branches), margin, adjust
            )
            steering = self.controls(style, strength, code) @ vectors
            tasks.append(Task(source, search, steering, costs=costs))
        return tasks

    def _ways(self, request: Request) -> list[_Way]:
        """One rewrite is the greedy path. More are its deviations, and the other codes' paths."""
        strength, more = request.level, request.count - 1
        if request.is_retry:  # most faults are liberties, so two searches keep nearer the source
            held = (_Way(each, hold=_CAUTION) for each in (strength, strength / 2))
            return [_Way(strength, branches=3), *held]
        codes = range(min(more, self.controls.codes) + 1)
        return [_Way(strength, code, branches=more if code else 2 * more) for code in codes]

    def _candidates(self, request: Request, tasks: Sequence[Task]) -> list[Candidate]:
        written = (
            (self.base.decode(tokens, UNSPELT).strip(), likelihood)
            for task in tasks
            for tokens, likelihood in task.search.hypotheses()
        )
        return [
            Candidate(as_typed(request.text, text), likelihood)
            for text, likelihood in written
            if text and {UNSPELT, "\ufffd"} & set(text) <= set(request.text)
        ]

    def _style_logits(self, params: Params, texts: Sequence[str]) -> Logits:
        base, judge = self.base, jax.device_get(params["learnt"]["judge"])
        tokens = base.encode(list(map(plainly, texts)))
        sources = [base.as_source(ids[: min(base.longest, _LONGEST)]) for ids in tokens]
        return model.style_logits(judge, self._engine(params).encode(sources))

    def _engine(self, params: Params) -> Engine:
        """Made once for each set of parameters, since it holds the base with them merged in."""
        with self._loading:
            if not self._loaded or self._loaded[0][0] is not params:
                self._loaded.clear()  # frees its memory first
                engine = model.engine(self.base, params["learnt"], _PLAN, self._wording.shortlist)
                self._loaded.append((params, engine))
            return self._loaded[0][1]
