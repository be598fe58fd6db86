"""A model's writer for one style, as a folder that `transformers` loads with no code of ours."""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import tokenizers
from etils import epath

from stx_jax.api import sharing
from stx_jax.api.card import CARD
from stx_jax.api.standalone_card import writer_card
from stx_jax.backbones import saving
from stx_jax.backbones.chat import Chat
from stx_jax.contracts import Params
from stx_jax.errors import UsageError, option, unknown
from stx_jax.methods import METHODS
from stx_jax.methods.adapter.method import Adapted
from stx_jax.methods.pretrained import model
from stx_jax.methods.pretrained.method import FineTuned
from stx_jax.methods.prompted.method import Prompted
from stx_jax.methods.settings import freeze
from stx_jax.run.contents import Content
from stx_jax.run.export import write_export
from stx_jax.run.model import load_model
from stx_jax.text.edits import plainly
from stx_jax.text.style_names import fold

_METHODS = ("pretrained", "adapter", "prompted")
_STRAIGHTENED = {mark: plainly(mark) for mark in "‘’“”"}
_SLOT = "0TheSentence0"
_PROBES = ("It is 2 p.m., isn't it?", "(so) no", "1 café")


def export_writer(path: epath.PathLike, destination: epath.PathLike, to: str | None = None) -> str:
    """Gives the style that the folder writes: `to`, or the last that the model can write."""
    sharing.check_destination(destination)
    prepared, trained = load_model(sharing.fetched(path))
    if (method := prepared.config["method"]) not in _METHODS:
        raise UsageError(
            f"The {method} method's network is none that transformers has. That format is for the "
            f"methods {', '.join(_METHODS)}. Leave {option('format')} out."
        )
    writer = METHODS[method].load(freeze(prepared.config), prepared)
    writer.check_shareable()
    style = _style(writer, to)
    with tempfile.TemporaryDirectory(prefix="stx-") as scratch:
        if isinstance(writer, Prompted):
            files = _prompted_files(writer, style)
        else:
            files = _tuned_files(writer, trained.params, style, Path(scratch))
        write_export(destination, files | {CARD: writer_card(method, writer.base, style).encode()})
    return style


def _style(writer: Any, to: str | None) -> str:
    styles: list[str] = list(writer.styles)
    if isinstance(writer, Prompted):
        styles = [style for style in styles if style in writer.brief.descriptions]
    for style in reversed(styles):
        if to is None or fold(style) == fold(to):
            return style
    raise unknown("style", to, styles)


def _tuned_files(
    writer: Adapted | FineTuned, params: Params, style: str, scratch: Path
) -> dict[str, Content]:
    base, learnt, index = writer.base, params["learnt"], writer.styles.index(style)
    saving.check_foldable(base)
    vectors = np.asarray(model.steering(base.config, learnt), np.float32)
    steering, replaced = vectors[index], dict[str, str]()
    if isinstance(writer, Adapted):
        dial, replaced = writer.dial({}), _STRAIGHTENED
        controls = writer.controls(index, dial.levels[dial.first])
        steering = (np.array(controls) @ vectors).astype(np.float32)
    weights = scratch / "model.safetensors"
    tensors = saving.folded_tensors(base, learnt["adapters"], steering)
    safetensors.numpy.save_file(tensors, weights, {"format": "pt"})
    return {
        **saving.model_files(base, base.end),
        **saving.tokenizer_files(base, base.end, replaced),
        weights.name: weights,
    }


def _prompted_files(writer: Prompted, style: str) -> dict[str, Content]:
    """The prompt goes into the chat template, so that any chat client has only a text to send."""
    base, chat = writer.base, Chat(writer.base)

    def tokens(text: str) -> list[int]:
        return [*chat.encode(writer.brief.turns(style, text)), *base.encode(['"'])[0]]

    before, _, after = base.tokenizer.decode(tokens(_SLOT), False).rpartition(_SLOT)
    whole = tokenizers.Tokenizer.from_str(base.tokenizer.to_str())  # reads special tokens as such
    for text in _PROBES:
        if whole.encode(before + text + after, add_special_tokens=False).ids != tokens(text):
            raise UsageError(
                f"As a chat template, this prompt would give {base.files.name} other tokens than "
                "it gets here. Its tokenizer, or a special token in the description, is the cause."
            )
    replacing = "".join(f".replace({_quoted(a)}, {_quoted(b)})" for a, b in _STRAIGHTENED.items())
    text = f"messages[-1]['content']{replacing}.split() | join(' ')"
    template = "".join(f"{{{{ {piece} }}}}" for piece in (_quoted(before), text, _quoted(after)))
    return {
        **saving.model_files(base, chat.end),
        **saving.tokenizer_files(base, chat.end, chat_template=template),
        **base.files.weight_files(),
    }


def _quoted(text: str) -> str:
    """As a string in Jinja, which runs nothing that a description holds."""
    return json.dumps(text, ensure_ascii=False)
