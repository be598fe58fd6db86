"""Races a pretrained run's greedy decoding against transformers and CTranslate2."""

import argparse
import importlib.metadata
import json
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import stx_jax
from stx_jax.api.model import load_rewriter
from stx_jax.backbones import lora
from stx_jax.backbones.base import Base
from stx_jax.backbones.engine import GREEDY, Engine, Task, room_for
from stx_jax.backbones.families import bart
from stx_jax.backbones.linear import Weights
from stx_jax.backbones.tensors import Tensors
from stx_jax.cli.console import Parser, at_least, command, keep_compiled_code, keep_freed_memory
from stx_jax.corpora.layouts import read_folder
from stx_jax.decoding.drafted import Search
from stx_jax.errors import UsageError
from stx_jax.methods.pretrained import model
from stx_jax.methods.pretrained.method import FineTuned
from stx_jax.text.prose import as_prose

from timing.clock import median_rates

Tokens = list[list[int]]
Racer = Callable[[Tokens, int], Tokens]  # sentences and a batch size, to rewrites with their ends
_BATCH_SIZES = (16, 64)
_ALONE = 20  # sentences that are also decoded one at a time
_OURS = "ours, float32"


def fine_tuned(base: Base, learnt: Weights, style: int) -> tuple[Any, Weights]:
    """As a PyTorch model and as our weights, which are views of the same memory."""
    import transformers

    transformers.logging.set_verbosity_error()
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        base.files.name, revision=base.files.revision, use_safetensors=True
    ).eval()
    network.generation_config = transformers.GenerationConfig(
        decoder_start_token_id=base.prompt[0],
        eos_token_id=base.end,
        pad_token_id=network.config.pad_token_id,
    )
    tensors = Tensors({name: tensor.numpy() for name, tensor in network.state_dict().items()})
    weights = lora.merged(bart.weights(base.files.config, tensors), learnt["adapters"])
    steering = np.asarray(model.steering(base.config, learnt)[style])
    weights["decoder"]["embedding_norm"]["bias"] += steering
    return network, weights


def ours(base: Base, weights: Weights, dtype: Any) -> Racer:
    engine = Engine(base.config, weights, dtype, GREEDY)

    def race(sentences: Tokens, size: int) -> Tokens:
        searches = [Search(base.prompt, (*ids, base.end), room_for(len(ids))) for ids in sentences]
        tasks = [Task(base.as_source(ids), s) for ids, s in zip(sentences, searches, strict=True)]
        parts = [[task] for task in tasks] if size == 1 else [tasks]
        found = [hypotheses for part in parts for hypotheses in engine.generate(part)]
        return [[*best[0].tokens, base.end] if best else [] for best in found]

    return race


def transformers_generate(base: Base, network: Any) -> Racer:
    import torch

    def race(sentences: Tokens, size: int) -> Tokens:
        written = []
        for start in range(0, len(sentences), size):
            rows = [torch.tensor(base.as_source(ids)) for ids in sentences[start : start + size]]
            ids = torch.nn.utils.rnn.pad_sequence(rows, True, network.config.pad_token_id)
            with torch.inference_mode():
                written += network.generate(
                    ids,
                    attention_mask=ids != network.config.pad_token_id,
                    decoder_input_ids=torch.tensor([base.prompt] * len(rows)),
                    max_length=room_for(ids.shape[1]),
                )[:, len(base.prompt) :].tolist()
        return [row[: [*row, base.end].index(base.end) + 1] for row in written]

    return race


def ctranslate2_racers(base: Base, network: Any) -> dict[str, Racer]:
    import ctranslate2
    import transformers

    numbers = base.tokenizer.get_vocab()

    def racer(translator: Any) -> Racer:
        def race(sentences: Tokens, size: int) -> Tokens:
            spell = base.tokenizer.id_to_token
            results = translator.translate_batch(
                [list(map(spell, base.as_source(ids))) for ids in sentences],
                target_prefix=[list(map(spell, base.opening))] * len(sentences),
                max_batch_size=size,
                beam_size=1,
                max_decoding_length=room_for(max(map(len, sentences))),
                return_end_token=True,
            )
            spelt = (result.hypotheses[0][len(base.opening) :] for result in results)
            return [[numbers[token] for token in tokens] for tokens in spelt]

        return race

    with tempfile.TemporaryDirectory() as folder:
        network.config.normalize_before = False  # its converter asks
        network.save_pretrained(folder)
        transformers.AutoTokenizer.from_pretrained(base.files.name).save_pretrained(folder)
        converted = ctranslate2.converters.TransformersConverter(folder).convert(f"{folder}/ct2")
        return {
            f"CTranslate2, {kind}": racer(
                ctranslate2.Translator(converted, compute_type=kind, intra_threads=os.cpu_count())
            )
            for kind in ("float32", "int8")
        }


def timed(racers: dict[str, Racer], sentences: Tokens, rounds: int) -> dict[str, dict[str, float]]:
    """Each rival gets its better batch size, and every racer the sentences sorted by length."""

    def lap(name: str, some: Tokens, size: int) -> Callable[[], float]:
        return lambda: len(racers[name](some, size))

    few, same, sizes = sentences[:: max(1, len(sentences) // _ALONE)], {}, {}
    wanted = racers[_OURS](sentences, _BATCH_SIZES[-1])
    for name, racer in racers.items():
        racer(few[-2:] + few[:2], 1)
        seconds = {}
        for size in _BATCH_SIZES[name.startswith("ours") :]:
            start = time.perf_counter()
            written = racer(sentences, size)
            seconds[size] = time.perf_counter() - start
        sizes[name] = min(seconds, key=seconds.__getitem__)
        same[name] = float(np.mean([a == b for a, b in zip(written, wanted, strict=True)]))
    if min(same["transformers"], same["CTranslate2, float32"]) < 0.97:
        raise RuntimeError(f"The float32 racers wrote different rewrites: {same}")
    alone = median_rates({name: lap(name, few, 1) for name in racers}, rounds)
    batched = median_rates({name: lap(name, sentences, sizes[name]) for name in racers}, rounds)
    return {n: {"alone": alone[n], "batched": batched[n], "same": same[n]} for n in racers}


def public_rate(run: str, lines: Sequence[str], source: str, target: str) -> float:
    loaded = stx_jax.load(run)
    loaded.transfer(lines[:32], target, source=source)  # compiles
    start = time.perf_counter()
    loaded.transfer(lines, target, source=source)
    return len(lines) / (time.perf_counter() - start)


def run(args: argparse.Namespace) -> None:
    rewriter, _ = load_rewriter(args.run, {})
    writer = rewriter.writer
    if not isinstance(writer, FineTuned) or writer.base.files.config["model_type"] != "bart":
        raise UsageError(f"{args.run} must be a run of the pretrained method on a BART.")
    base, (source, target, *_) = writer.base, rewriter.styles
    dev = read_folder(args.data).dev[source]
    lines = dev[:: max(1, len(dev) // args.sentences)][: args.sentences]
    public = public_rate(args.run, lines, source, target)
    sentences = sorted(base.encode([as_prose(x, rewriter.form) for x in lines]), key=len)
    network, weights = fine_tuned(base, jax.device_get(rewriter.params)["learnt"], style=1)
    racers = {
        _OURS: ours(base, weights, jnp.float32),
        "ours, bfloat16": ours(base, weights, jnp.bfloat16),
        "transformers": transformers_generate(base, network),
        **ctranslate2_racers(base, network),
    }
    rates = timed(racers, sentences, args.rounds)
    versions = {
        n: importlib.metadata.version(n) for n in ("jax", "torch", "transformers", "ctranslate2")
    }
    if args.json:
        print(json.dumps({"rates": rates, "public": public, "versions": versions}, indent=2))
        return
    print(f"{versions}\n\n| Sentences a second | One at a time | In batches | Same rewrite |")
    print("|---|--:|--:|--:|")
    for name, own in rates.items():
        print(f"| {name} | {own['alone']:.1f} | {own['batched']:.1f} | {own['same']:.0%} |")
    for name in list(rates)[2:]:
        ratios = (f"{rates[_OURS][task] / rates[name][task]:.2f}" for task in ("alone", "batched"))
        print(f"| {_OURS}, over {name} | {' | '.join(ratios)} | |")
    print(f"\nModel.transfer, with default settings: {public:.1f} sentences a second")


if __name__ == "__main__":
    parser = Parser(description=__doc__)
    parser.add_argument("--run", required=True, metavar="RUN_DIR")
    parser.add_argument("--data", required=True, metavar="DIR", help="a corpus's folder")
    parser.add_argument("--sentences", type=at_least(4), default=128, help="(default: 128)")
    parser.add_argument("--rounds", type=at_least(1), default=3, help="(default: 3)")
    parser.add_argument("--json", action="store_true")
    with command():
        keep_freed_memory()
        keep_compiled_code()
        run(parser.parse_args())
