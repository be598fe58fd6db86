"""Rewrites with a base and its adapters."""

import dataclasses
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
from stx_jax.errors import UsageError, option
from stx_jax.methods.adapter import codes, config
from stx_jax.methods.adapter.codes import Code
from stx_jax.methods.adapter.lexicon import LEXICON, Lexicon
from stx_jax.methods.adapter.steering import Controls, Way, context, with_words
from stx_jax.methods.adapter.style_encoder import Pooled, StyleEncoder, pooled
from stx_jax.methods.adapter.wording import Wording
from stx_jax.methods.pretrained import model
from stx_jax.methods.pretrained.adjustment import Adjustment, repetitions, spellings
from stx_jax.methods.pretrained.surface import UNSPELT
from stx_jax.methods.protocol import Writer
from stx_jax.style.scorer import Judge, StyleScorer
from stx_jax.text.edits import as_typed, plainly

# Most words change, so the source is a poor draft, and many lanes pay better than long ones.
_PLAN = Plan(((32, 3), (6, 8), (1, 16)), 4, 16, (48, 256), (32, 128))
_STRENGTHS = (0.0, 0.25, 0.5, 0.75, 1.0)
_CAUTION = 2.5  # nats
_BEYOND = 0.25  # how far a strength may lie from those of training
_LONGEST = 120  # tokens in a sentence
_REMEMBERED = 4096  # texts; the plan, the checks and the critic all ask about the same ones
Logits = Float[np.ndarray, "texts styles"]


class _Try(NamedTuple):
    """One search."""

    strength: float
    code: Code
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
    options = frozenset({"like"})
    one_draw: ClassVar = {"rewrite.rank": False}
    rewords, draws = True, 1

    def __init__(self, settings: ModelSettings, styles: Sequence[str], tables: Tables) -> None:
        super().__init__(settings, styles, tables)
        self.base = Base(Pretrained.from_pin(Pin.from_bytes(tables[PIN])))
        self.controls = Controls(len(styles), settings.model.voices)
        self._lexicon, decode = Lexicon.from_bytes(tables[LEXICON]), settings.decode
        self._wording = Wording(self.base, self._lexicon, decode.novelty, decode.shortlist)
        self._loading, self._loaded = threading.Lock(), list[tuple[Params, Engine]]()

    def generate(
        self, params: Params, tables: Tables, requests: Sequence[Request]
    ) -> list[list[Candidate]]:
        vectors = np.asarray(model.steering(self.base.config, params["learnt"]), np.float32)
        liked = {like: self._encoded(params, tables, like) for like in {r.like for r in requests}}
        tasks = [self._tasks(r, self._code(r, liked[r.like]), vectors) for r in requests]
        self._engine(params).generate([task for some in tasks for task in some])
        return list(map(self._candidates, requests, tasks))

    def dial(self, tables: Tables) -> Dial:
        first = int(np.searchsorted(_STRENGTHS, self.settings.decode.strength))
        return Dial(_STRENGTHS, first, intense=_STRENGTHS[-1:])

    def check_strength(self, tables: Tables, style: str, strength: float) -> None:
        least, most = StyleEncoder.of(tables).learnt_strengths[self.styles.index(style)]
        if np.isnan(least):
            raise UsageError(f"This model was not trained to write {style}, at any strength.")
        if not least - _BEYOND <= strength <= most + _BEYOND:
            raise UsageError(
                f"For {style}, this model was trained on strengths from {least:.2g} to {most:.2g}, "
                f"so {strength:g} is out of its reach. Give a nearer {option('strength')}, or none."
            )

    def degrees(self, params: Params, tables: Tables, texts: Sequence[str]) -> Logits:
        return self.pooled(params, texts) @ StyleEncoder.of(tables).strengths

    def latents(
        self, params: Params, requests: Sequence[Request]
    ) -> Float[np.ndarray, "requests latent"]:
        """Its decoder reads no single vector, so these are the encoder's of what it writes."""
        moved = [request for request in requests if request.level]
        written = dict(zip(moved, self.generate(params, {}, moved), strict=True))
        texts = [found[0].text if (found := written.get(r)) else r.text for r in requests]
        return self.pooled(params, texts)[:, :-1]

    def pooled(self, params: Params, texts: Sequence[str]) -> Pooled:
        return pooled(self._states(params, texts))

    def judge(self, params: Params) -> Judge:
        measure = functools.partial(self._style_logits, params)
        weight = self.settings.decode.judge_weight
        return Judge(_OverlappingStyles(measure, len(self.styles)), lambda level: weight)

    def fits(self, text: str) -> bool:
        return len(self.base.encode([plainly(text)])[0]) <= min(self.base.longest, _LONGEST)

    def warmup(self, params: Params, tables: Tables, requests: Sequence[Request]) -> None:
        self._engine(params).compile()

    def _encoded(self, params: Params, tables: Tables, example: str) -> Code | None:
        if not example:
            return None
        voice = (self.pooled(params, [example]) @ StyleEncoder.of(tables).voices).argmax()
        return Code(int(voice), self._lexicon.code_words(example))

    def _code(self, request: Request, liked: Code | None) -> Code:
        """After a code that failed, the usual wording is sampled, which is more often sound."""
        decode = self.settings.decode
        if liked or not decode.codes or (request.misses and decode.temperature):
            return liked or Code()
        return codes.drawn(request, self.controls.voices, self._lexicon)

    def _tasks(
        self, request: Request, code: Code, vectors: Float[np.ndarray, "controls width"]
    ) -> list[Task]:
        base, style, decode = self.base, self.styles.index(request.target), self.settings.decode
        (draft,), around = (
            base.encode([plainly(request.text)]),
            context(request.before, request.after),
        )
        ended = (*draft, base.end)
        is_sample = bool(decode.temperature and (request.draw or request.seed))
        is_sample &= bool(request.like) or code == Code()
        pushed = repetitions(base, request, decode.repetition * (not code.voice))
        adjust = Adjustment(ended, decode.hold, pushed, spellings(base, request.avoid))
        if is_sample:
            seed = int(codes.generator_for(request, request.draw).integers(2**32))
            adjust = dataclasses.replace(adjust, temperature=decode.temperature, seed=seed)
        longest, tasks = min(room_for(max(len(draft), 24)), base.config.max_positions), []
        for strength, (voice, words), hold, branches in self._tries(request, code):
            hold += decode.hold + decode.voice_hold * bool(voice)
            held = dataclasses.replace(adjust, hold=hold)
            source = base.as_source(draft, *base.encode([with_words(plainly(around), words)]))
            search = Search(
                base.prompt, ended, longest, (branches,) * bool(branches), decode.margin, held
            )
            way = Way(style, strength, voice)
            free = (*words, *self._lexicon.frames.get(way.name, ()))
            costs = self._wording.costs(request.text, draft, free)
            tasks.append(Task(source, search, self.controls(*way) @ vectors, costs=costs))
        return tasks

    def _tries(self, request: Request, code: Code) -> list[_Try]:
        """The greedy path, and its deviations where that has failed or no critic will ask again."""
        strength = request.level
        if request.is_retry:  # most faults are liberties, so two searches keep nearer the source
            held = (_Try(each, Code(), _CAUTION) for each in (strength, max(strength - 0.25, 0)))
            return [_Try(strength, code, branches=3), *held]
        is_only_ask = not (request.draw or request.may_retry or request.raw)
        return [_Try(strength, code, branches=3 * (is_only_ask or request.misses > 1))]

    def _candidates(self, request: Request, tasks: Sequence[Task]) -> list[Candidate]:
        """Even its least strength asks for a change, so only a raw decode may be a copy."""
        written = (
            (self.base.decode(tokens, UNSPELT).strip(), likelihood)
            for task in tasks
            for tokens, likelihood in task.search.hypotheses()
        )
        return [
            Candidate(as_typed(request.text, text), likelihood)
            for text, likelihood in written
            if text and {UNSPELT, "\ufffd"} & set(text) <= set(request.text)
            if request.raw or text != plainly(request.text)
        ]

    def _style_logits(self, params: Params, texts: Sequence[str]) -> Logits:
        judge = jax.device_get(params["learnt"]["judge"])
        return model.style_logits(judge, self._states(params, texts))

    def _states(self, params: Params, texts: Sequence[str]) -> list[Float[np.ndarray, "_ width"]]:
        base = self.base
        tokens = base.encode(list(map(plainly, texts)))
        sources = [base.as_source(ids[: min(base.longest, _LONGEST)]) for ids in tokens]
        return self._engine(params).encode(sources)

    def _engine(self, params: Params) -> Engine:
        """Made once for each set of parameters, since it holds the base with them merged in."""
        with self._loading:
            if not self._loaded or self._loaded[0][0] is not params:
                self._loaded.clear()  # frees its memory first
                engine = model.engine(self.base, params["learnt"], _PLAN, self._wording.shortlist)
                self._loaded.append((params, engine))
            return self._loaded[0][1]
