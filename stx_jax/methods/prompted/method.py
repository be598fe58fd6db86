"""Rewrites by prompting, with no training."""

import dataclasses
import functools
import itertools
import threading
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from stx_jax.backbones.base import Base
from stx_jax.backbones.chat import Chat
from stx_jax.backbones.engine import SOURCE_LENGTHS, Engine, Plan, Task, room_for
from stx_jax.backbones.hub import PIN, Pin, Pretrained
from stx_jax.config import ModelSettings, within
from stx_jax.contracts import Candidate, Dial, Params, Request, Tables
from stx_jax.decoding.drafted import Prefix, Search
from stx_jax.errors import UsageError, option
from stx_jax.methods.adapter.config import RewordingConfig
from stx_jax.methods.pretrained.adjustment import Adjustment, repetitions, spellings
from stx_jax.methods.pretrained.memory import TEACHERS, check_prompting_memory
from stx_jax.methods.prompted.prompts import BRIEF, Brief
from stx_jax.methods.protocol import Writer
from stx_jax.text.edits import as_typed, plainly

_PLAN = Plan(((32, 2), (4, 6), (1, 12)), 4, 12, (48, 256), (64, 128))
# In nats. Below 0 the decoder is held to the source's words, and above it kept from a mere copy.
_LEVELS = (-5.0, -3.0, -1.5, 0.0, 1.5)
_FAITHFUL = -3.0  # where the meaning must stay, since it then invents less
_LONGEST, _WORDS_BEFORE = 100, 20  # tokens in a sentence, and words shown of the one before it
_SPARE_WORDS = 8  # for a courtesy or a hedge


@dataclasses.dataclass(frozen=True)
class ModelConfig:
    base: str = next(iter(TEACHERS))


@dataclasses.dataclass(frozen=True)
class DecodeConfig:
    margin: float = within(4.0, 0)
    repetition: float = within(4.0, 0, 100)  # nats, for a new word that an earlier version has


class Prompted(Writer):
    model_config: ClassVar[type] = ModelConfig
    decode_config: ClassVar[type] = DecodeConfig
    rewrite_config: ClassVar[type] = RewordingConfig
    rewords, draws = True, 1

    def __init__(self, settings: ModelSettings, styles: Sequence[str], tables: Tables) -> None:
        super().__init__(settings, styles, tables)
        self.base = Base(Pretrained.from_pin(Pin.from_bytes(tables[PIN])))
        self.brief, self._chat = Brief.from_bytes(tables[BRIEF]), Chat(self.base)
        self._quote, self._loading = tuple(self.base.encode(['"'])[0]), threading.Lock()
        self._preamble = functools.cache(self._shared_tokens)

    def generate(
        self, params: Params, tables: Tables, requests: Sequence[Request]
    ) -> list[list[Candidate]]:
        tasks = list(map(self._task, requests))
        return [
            [
                Candidate(as_typed(request.text, text), likelihood)
                for tokens, likelihood in hypotheses
                if (text := _unquoted(self.base.decode(tokens, "")))
                and not _is_an_answer(request.text, text)
            ]
            for request, hypotheses in zip(requests, self._engine().generate(tasks), strict=True)
        ]

    def dial(self, tables: Tables) -> Dial:
        return Dial(_LEVELS, _LEVELS.index(_FAITHFUL if self.settings.rewrite.entailment else 0.0))

    def fits(self, text: str) -> bool:
        return len(self.base.encode([plainly(text)])[0]) <= _LONGEST

    def warmup(self, params: Params, tables: Tables, requests: Sequence[Request]) -> None:
        for style in self.brief.descriptions:
            self._engine().compile(self._preamble(style))

    def check_shareable(self) -> None:
        if self.brief.pairs:
            raise UsageError(
                "This model's prompt holds your pairs word for word, so an export would give them "
                f"away. Export its student, which {option('text')} and {option('minutes')} train, "
                "or copy the run directory to those who may read the pairs."
            )

    def _task(self, request: Request) -> Task:
        if request.target not in {*self.brief.descriptions, *self.brief.pairs}:
            described = ", ".join(self.brief.descriptions)
            raise UsageError(
                f"The style {request.target!r} has no description. These do: {described}."
            )
        preamble = self._preamble(request.target)
        before = " ".join(request.before.split()[-_WORDS_BEFORE:])
        for extras in (
            (before, True),
            (before, False),
            ("", False),
        ):  # the most that there is room for
            tokens = self._chat.encode(self.brief.turns(request.target, request.text, *extras))
            if len(tokens) - len(preamble) <= SOURCE_LENGTHS[-1]:
                break
        if tokens[: len(preamble)] != preamble:  # its neighbour comes sooner
            preamble = self._preamble(request.target, "x")
        draft = (*self.base.encode([f'{plainly(request.text)}"'])[0], self._chat.end)
        avoided, decode = spellings(self.base, request.avoid), self.settings.decode
        pushed = repetitions(self.base, request, decode.repetition)
        adjust = Adjustment(draft, -request.level, pushed, avoided)
        more = 2 * (request.is_retry + request.misses)
        branches, margin = (more,) * bool(more), decode.margin + np.log1p(more)
        longest = room_for(max(len(draft), 24))
        search = Search(self._quote, draft, longest, branches, margin, adjust)
        return Task(tokens[len(preamble) :][-SOURCE_LENGTHS[-1] :], search, 0.0, preamble)

    def _shared_tokens(self, target: str, before: str = "") -> Prefix:
        """Those that start the prompt of every sentence, or of every one with a neighbour too."""
        probes = (("a", "", False), ("-", before, True), ("1", "", True))
        prompts = [self._chat.encode(self.brief.turns(target, *probe)) for probe in probes]
        alike = itertools.takewhile(lambda each: len(set(each)) == 1, zip(*prompts, strict=False))
        return tuple(each[0] for each in alike)[:-1]  # the last may join the text's first word

    def _engine(self) -> Engine:
        with self._loading:
            return self._loaded

    @functools.cached_property
    def _loaded(self) -> Engine:
        check_prompting_memory(self.base.files, "base")
        return Engine(self.base.config, self.base.adapted({}, self._chat.end), _PLAN)


def _is_an_answer(source: str, reply: str) -> bool:
    """No change of style takes so many more words."""
    return len(reply.split()) > 2 * len(source.split()) + _SPARE_WORDS


def _unquoted(reply: str) -> str:
    """The reply's first line, up to the mark that closes it."""
    line = reply.strip().partition("\n")[0]
    is_closed = line.endswith('"') or line.count('"') % 2
    return (line.rpartition('"')[0] if is_closed else line).strip()
