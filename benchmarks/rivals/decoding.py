"""Greedy decoding against CTranslate2 in 8 bits, with the same weights and tokens."""

import argparse
import functools
import itertools
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from stx_jax.api.standalone import export_writer
from stx_jax.backbones.base import Base
from stx_jax.backbones.chat import Chat
from stx_jax.backbones.engine import GREEDY, Engine, Task, room_for
from stx_jax.backbones.hub import PIN, Pin, Pretrained
from stx_jax.corpora.layouts import read_folder
from stx_jax.decoding.drafted import Search
from stx_jax.methods.pretrained import model
from stx_jax.methods.prompted.prompts import Brief
from stx_jax.run.model import load_model
from stx_jax.text.prose import as_prose

from rivals import Heat
from timing.clock import median_rates

Tokens = Sequence[Sequence[int]]
_DECODER = "HuggingFaceTB/SmolLM2-360M-Instruct"
_BATCH_SIZES = (32, 64, 128)


def race(args: argparse.Namespace) -> Iterator[Heat]:
    corpus = read_folder(args.data)
    lines = [as_prose(line, corpus.form) for line in corpus.dev["negative"][:256]]
    yield _heat("BART", *_encoder_decoder(str(args.run), lines))
    yield _heat("SmolLM2-360M", *_decoder_alone(lines[:64]))


def _heat(name: str, ours: Callable[[], Tokens], theirs: Callable[[int], Tokens]) -> Heat:
    """The rival gets its best batch size."""
    same = np.mean([[*a] == [*b] for a, b in zip(ours(), theirs(_BATCH_SIZES[0]), strict=True)])
    if same < 0.6:
        raise RuntimeError(f"Only {same:.0%} of the rewrites of {name} are the same.")
    racers: dict[str, Any] = {str(n): functools.partial(theirs, n) for n in _BATCH_SIZES}
    laps: Any = {
        name: lambda r=racer: len(r()) for name, racer in (racers | {"ours": ours}).items()
    }
    rates = median_rates(laps, 1)
    what = f"Greedy decoding with {name}, sentences a second ({same:.0%} the same)"
    return Heat(what, "CTranslate2, int8", rates.pop("ours"), max(rates.values()))


def _encoder_decoder(run: str, lines: Sequence[str]) -> tuple[Any, Any]:
    prepared, trained = load_model(run)
    base, learnt = (
        Base(Pretrained.from_pin(Pin.from_bytes(prepared.tables[PIN]))),
        trained.params["learnt"],
    )
    steering = np.asarray(model.steering(base.config, learnt))[prepared.styles.index("positive")]
    drafts = base.encode(lines)
    with tempfile.TemporaryDirectory() as folder:
        export_writer(run, f"{folder}/writer", "positive")
        translator = _opened("Translator", f"{folder}/writer", base, folder)

    def ours() -> Tokens:
        engine = model.engine(base, learnt, GREEDY)  # a new one remembers no source
        searches = [Search(base.prompt, (*ids, base.end), room_for(len(ids))) for ids in drafts]
        sources = map(base.as_source, drafts)
        return _written(
            engine, [Task(*task, steering) for task in zip(sources, searches, strict=True)]
        )

    def theirs(size: int) -> Tokens:
        results = translator.translate_batch(
            [_spelt(base, base.as_source(ids)) for ids in drafts],
            target_prefix=[_spelt(base, base.opening)] * len(drafts),
            max_batch_size=size,
            beam_size=1,
            max_decoding_length=room_for(max(map(len, drafts))),
        )
        number = base.tokenizer.token_to_id
        return [[number(t) for t in r.hypotheses[0][len(base.opening) :]] for r in results]  # type: ignore[misc]

    return ours, theirs


def _decoder_alone(lines: Sequence[str]) -> tuple[Any, Any]:
    """Both read the shared start of the prompts once."""
    base, brief = Base(Pretrained(_DECODER)), Brief({"positive": "Praise"}, {})
    chat, quote = Chat(base), tuple(base.encode(['"'])[0])
    prompts = [chat.encode(brief.turns("positive", line)) for line in lines]
    alike = itertools.takewhile(lambda each: len({*each}) == 1, zip(*prompts, strict=False))
    shared = tuple(each[0] for each in alike)
    drafts = [(*ids, chat.end) for ids in base.encode([f'{line}"' for line in lines])]
    longest = room_for(max(map(len, drafts)))
    engine = Engine(base.config, base.adapted({}, chat.end), GREEDY)
    with tempfile.TemporaryDirectory() as folder:
        generator = _opened("Generator", _DECODER, base, folder)

    def ours() -> Tokens:
        tasks = [
            Task(prompt[len(shared) :], Search(quote, draft, longest), 0.0, shared)
            for prompt, draft in zip(prompts, drafts, strict=True)
        ]
        return _written(engine, tasks)

    def theirs(size: int) -> Tokens:
        results = generator.generate_batch(
            [_spelt(base, (*prompt[len(shared) :], *quote)) for prompt in prompts],
            static_prompt=_spelt(base, shared),
            include_prompt_in_result=False,
            max_batch_size=size,
            max_length=longest,
            end_token=[chat.end],
        )
        return [result.sequences_ids[0] for result in results]

    return ours, theirs


def _written(engine: Engine, tasks: Sequence[Task]) -> Tokens:
    return [found[0].tokens if found else () for found in engine.generate(tasks)]


def _spelt(base: Base, tokens: Sequence[int]) -> list[str | None]:
    return list(map(base.tokenizer.id_to_token, tokens))


def _opened(kind: str, name: str, base: Base, scratch: str) -> Any:
    import ctranslate2

    class Converter(ctranslate2.converters.TransformersConverter):
        def load_model(self, *arguments: Any, **keywords: Any) -> Any:
            network = super().load_model(*arguments, **keywords)
            network.config.normalize_before = False  # it asks, of a BART
            return network

        def load_tokenizer(self, kind: Any, _: str, **keywords: Any) -> Any:
            return kind.from_pretrained(base.files.name)  # which names all its special tokens

    folder = Converter(name).convert(f"{scratch}/converted", quantization="int8")
    return getattr(ctranslate2, kind)(folder, compute_type="int8", intra_threads=os.cpu_count())
