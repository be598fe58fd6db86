"""Tiny models on a base, with random adapters."""

import jax
import numpy as np
import tokenizers
from etils import epath
from safetensors.numpy import save_file

from stx_jax import storage
from stx_jax.api.tuning import adapter_model
from stx_jax.backbones.base import Base
from stx_jax.backbones.hub import PIN, Pretrained
from stx_jax.methods.adapter.lessons import Lessons
from stx_jax.methods.adapter.steering import Controls
from stx_jax.methods.pretrained import model
from stx_jax.methods.pretrained.packer import Example
from stx_jax.methods.prompted.prompts import BRIEF, Brief
from stx_jax.plugins import save_model
from stx_jax.run.model import prepared_files, trained_files
from stx_jax.run.model_folder import save_files
from tests.bases import write_base

STYLES = ("casual", "plain", "formal")
TEMPLATE = (
    "{% for m in messages %}<s>{{ m.role }}\n{{ m.content }}</s>\n{% endfor %}"
    "{% if add_generation_prompt %}<s>assistant\n{% endif %}"
)


def random_learnt(base, styles, controls=0):
    shapes = jax.eval_shape(
        lambda key: model.init(base, 2, styles, key, controls), jax.random.key(0)
    )
    random = np.random.default_rng(0)
    learnt = jax.tree.map(lambda x: random.normal(0, 0.2, x.shape).astype(np.float32), shapes)
    return learnt | {"styles": learnt["styles"] / base.config.steering_scale}


def store(folder, prepared, trained):
    save_files(epath.Path(folder), prepared_files(prepared) | trained_files(trained))
    return folder


def write_adapter(folder, name, entailment=False):
    base = Base(Pretrained(name))
    learnt = random_learnt(base, len(STYLES), 2 * len(STYLES))
    ways = [Controls(len(STYLES))(style, weight) for style in range(3) for weight in (0.25, 1)]
    pairs = [Example("so so", f"word {n}", (), (), way) for n, way in enumerate(ways)]
    lessons, fields = Lessons(base, pairs, [], len(STYLES)), {"rewrite.entailment": entailment}
    return store(folder, *adapter_model(lessons, STYLES, fields, learnt, 1))


def write_prompted(folder, name, description="Short words", pairs=None):
    tables = {
        PIN: Pretrained(name).pin.to_bytes(),
        BRIEF: Brief({"plain": description}, pairs or {}).to_bytes(),
    }
    config = {"model.base": name, "rewrite.entailment": False}
    save_model(folder, "prompted", ("plain", "other"), config, tables=tables)
    return folder


def write_llama(folder, width=32):
    """With BART's tokenizer, and a chat template in a file of its own."""
    write_base(folder)
    tokens = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).get_vocab_size() + 3
    linears = [*(f"self_attn.{n}" for n in "qkvo"), "mlp.gate", "mlp.up", "mlp.down"]
    shapes = {f"model.layers.0.{name}_proj": (width, width) for name in linears}
    shapes |= dict.fromkeys(("model.embed_tokens", "lm_head"), (tokens, width))
    norms = ("norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm")
    random = np.random.default_rng(0)
    tensors = {name: random.normal(0, 0.3, shape) for name, shape in shapes.items()}
    tensors |= {f"model.{name}": np.ones(width) for name in norms}
    tensors = {f"{name}.weight": tensor.astype(np.float32) for name, tensor in tensors.items()}
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    config = {"model_type": "llama", "hidden_size": width, "intermediate_size": width}
    config |= {"num_attention_heads": 2, "num_hidden_layers": 1, "vocab_size": tokens}
    storage.write_json(folder / "config.json", config | {"bos_token_id": 0, "eos_token_id": 2})
    storage.write_json(folder / "tokenizer_config.json", {"eos_token": "</s>"})
    (folder / "chat_template.jinja").write_text(TEMPLATE)
    return str(folder)
