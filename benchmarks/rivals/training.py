"""Adapter training on the same pairs, rank and layers, against transformers with PEFT."""

import argparse
import time
from collections.abc import Iterator, Sequence

import numpy as np

from stx_jax import mesh
from stx_jax.api.tuning import fitting
from stx_jax.backbones.base import Base
from stx_jax.backbones.hub import Pretrained
from stx_jax.backbones.packing import PADDING
from stx_jax.corpora.layouts import read_folder
from stx_jax.methods.adapter.config import RECIPE, ModelConfig
from stx_jax.methods.adapter.lessons import Lessons
from stx_jax.methods.pretrained.packer import Example

from rivals import Heat

_PAIRS, _STEPS = 32, 6  # the first is for each of the rival's steps


def race(args: argparse.Namespace) -> Iterator[Heat]:
    """Only real tokens count, of sources and of targets."""
    base, lines = Base(Pretrained(ModelConfig.base)), read_folder(args.data).dev["negative"][:1000]
    lessons = Lessons(base, [Example(line, line, (0,), (1,), [1.0]) for line in lines], [], 2)
    rows = [lessons.row(np.random.default_rng(number), number) for number in range(40)]
    tokens = np.mean(
        [sum((r[n][:, 2] != PADDING).sum() for n in ("source", "target")) for r in rows]
    )
    seconds = fitting(lessons, RECIPE, ModelConfig.rank).trainer.seconds_per_step(6)
    dtypes = dict.fromkeys(["float32", mesh.compute_dtype("auto", frozen=True).name])
    theirs, dtype = max((_peft(base, lines, dtype), dtype) for dtype in dtypes)
    ours = RECIPE.train.batch_size * float(tokens) / seconds
    yield Heat("Adapter training, tokens a second", f"PEFT in {dtype}", ours, theirs)


def _peft(base: Base, lines: Sequence[str], dtype: str) -> float:
    """Its batches hold sentences of like lengths, so that it pads little."""
    import peft
    import torch
    import transformers

    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        base.files.name,
        dtype=getattr(torch, dtype),
        dropout=0.0,
        attention_dropout=0.0,
        activation_dropout=0.0,
    )
    layers = ["q_proj", "v_proj", "fc1", "fc2"]
    adapted = peft.get_peft_model(
        network, peft.LoraConfig(r=ModelConfig.rank, target_modules=layers)
    )
    optimizer = torch.optim.AdamW([p for p in adapted.parameters() if p.requires_grad], fused=True)
    ordered = sorted(map(base.as_source, base.encode(lines)), key=len)
    tokens, start = 0, 0.0
    for step in range(-1, _STEPS):
        first = (2 * max(step, 0) + 1) * len(ordered) // (2 * _STEPS)
        rows = [torch.tensor(ids) for ids in ordered[first : first + _PAIRS]]
        ids = torch.nn.utils.rnn.pad_sequence(rows, True, network.config.pad_token_id)
        is_real = ids != network.config.pad_token_id
        adapted(ids, attention_mask=is_real, labels=ids.where(is_real, -100)).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        tokens += 2 * int(is_real.sum())
        if step < 0:  # which warms up
            tokens, start = 0, time.perf_counter()
    return tokens / (time.perf_counter() - start)
