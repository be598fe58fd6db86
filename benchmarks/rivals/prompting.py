"""`stx transfer tone` against an instructed model in transformers."""

import argparse
import time
from collections.abc import Iterator

from stx_jax import mesh
from stx_jax.methods.pretrained.memory import TEACHERS
from stx_jax.methods.prompted.prompts import Brief

from rivals import Heat
from rivals.commands import OURS, transfer

_BATCH_SIZES = (8, 32)


def race(args: argparse.Namespace) -> Iterator[Heat]:
    """The rival's prompt has no examples, and its loading is not timed. Both favour it."""
    import torch
    import transformers

    lines = args.messages.read_text("utf-8").splitlines()
    lines = lines[:: max(1, len(lines) // args.sentences)][: args.sentences]
    transfer(OURS, ["tone", "--to=formal"], lines[:1])
    ours = len(lines) / transfer(OURS, ["tone", "--to=formal"], lines).seconds

    name, dtype = next(iter(TEACHERS)), mesh.compute_dtype("auto", frozen=True).name
    network = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=getattr(torch, dtype))
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, padding_side="left")
    brief, rates = Brief({"formal": "Formal and courteous"}, {}), []
    for size in _BATCH_SIZES:
        chats = [
            [{"role": role, "content": said} for role, said in brief.turns("formal", line)]
            for line in lines[:: len(lines) // size][:size]
        ]
        prompts = tokenizer.apply_chat_template(chats, tokenize=False, add_generation_prompt=True)
        inputs = tokenizer([f'{p}"' for p in prompts], padding=True, return_tensors="pt")
        start = time.perf_counter()
        with torch.inference_mode():
            network.generate(**inputs, max_new_tokens=40, do_sample=False)  # type: ignore[misc]
        rates.append(size / (time.perf_counter() - start))
    yield Heat("`tone`, messages a second", f"The 1.7B model in {dtype}", ours, max(rates))
