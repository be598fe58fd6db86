"""Tiny random BART, T5, Llama and BERT models, in folders as the hub has them."""

import functools
import itertools
import json

import jax
import numpy as np
import tokenizers
from safetensors.numpy import save_file
from tokenizers import decoders, models, pre_tokenizers, processors, trainers

from stx_jax.backbones.families import bert
from stx_jax.corpora.toy import TOY_STYLES, toy_corpus
from stx_jax.text.prose import as_prose

WIDTH, HIDDEN, HEADS = 64, 96, 4


def _tokenizer(family):
    corpus = toy_corpus(300, styles=TOY_STYLES)
    lines = [as_prose(line, corpus.form) for own in corpus.train.values() for line in own]
    tokenizer = tokenizers.Tokenizer(models.BPE(unk_token="<unk>"))
    if family != "t5":
        special, alphabet = ["<s>", "<pad>", "</s>", "<unk>"], pre_tokenizers.ByteLevel.alphabet()
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
        tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    else:  # it lacks most characters, as T5's does
        special, alphabet = ["<pad>", "</s>", "<unk>"], []
        tokenizer.pre_tokenizer, tokenizer.decoder = (
            pre_tokenizers.Metaspace(),
            decoders.Metaspace(),
        )
        tokenizer.post_processor = processors.TemplateProcessing("$A </s>", None, [("</s>", 1)])
    trainer = trainers.BpeTrainer(
        vocab_size=1000, special_tokens=special, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(lines, trainer)
    return tokenizer


def _bart(tokens, layers):
    config = {"d_model": WIDTH, "max_position_embeddings": 96, "scale_embedding": False}
    config |= {"eos_token_id": 2, "decoder_start_token_id": 2, "pad_token_id": 1}
    shapes = {"shared.weight": (tokens, WIDTH)}
    for stack in ("encoder", "decoder"):
        config |= {f"{stack}_layers": layers, f"{stack}_attention_heads": HEADS}
        config[f"{stack}_ffn_dim"] = HIDDEN
        shapes[f"{stack}.embed_positions.weight"] = (98, WIDTH)
        biased = {"layernorm_embedding": (WIDTH,)}
        for at in (f"layers.{layer}" for layer in range(layers)):
            biased |= {f"{at}.fc1": (HIDDEN, WIDTH), f"{at}.fc2": (WIDTH, HIDDEN)}
            biased[f"{at}.final_layer_norm"] = (WIDTH,)
            for block in ["self_attn", "encoder_attn"][: 1 + (stack == "decoder")]:
                biased[f"{at}.{block}_layer_norm"] = (WIDTH,)
                biased |= {f"{at}.{block}.{n}_proj": (WIDTH, WIDTH) for n in ("q", "k", "v", "out")}
        for name, shape in biased.items():
            shapes |= {f"{stack}.{name}.weight": shape, f"{stack}.{name}.bias": shape[:1]}
    return config, {f"model.{name}": shape for name, shape in shapes.items()}


def _t5(tokens, layers, gated):
    config = {"d_model": WIDTH, "d_ff": HIDDEN, "d_kv": 8, "num_heads": HEADS, "eos_token_id": 1}
    config |= {"num_layers": layers, "decoder_start_token_id": 0, "pad_token_id": 0}
    config |= {"feed_forward_proj": "gated-gelu" if gated else "relu"}
    config |= {"tie_word_embeddings": not gated, "relative_attention_max_distance": 20}
    shapes = dict.fromkeys(["shared", "lm_head"][: 1 + gated], (tokens, WIDTH))
    for stack, layer in itertools.product(("encoder", "decoder"), range(layers)):
        at, blocks = f"{stack}.block.{layer}.layer", ["SelfAttention", "EncDecAttention"]
        shapes[f"{stack}.final_layer_norm"] = (WIDTH,)
        shapes[f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias"] = (32, HEADS)
        for place, block in enumerate([*blocks[: 1 + (stack == "decoder")], "DenseReluDense"]):
            shapes[f"{at}.{place}.layer_norm"] = (WIDTH,)
            if block in blocks:
                kernels = dict.fromkeys("qkv", (32, WIDTH)) | {"o": (WIDTH, 32)}
            else:
                kernels = dict.fromkeys(["wi_0", "wi_1"] if gated else ["wi"], (HIDDEN, WIDTH))
                kernels["wo"] = (WIDTH, HIDDEN)
            shapes |= {f"{at}.{place}.{block}.{name}": shape for name, shape in kernels.items()}
    return config, {f"{name}.weight": shape for name, shape in shapes.items()}


def _llama(tokens, layers):
    config = {"hidden_size": WIDTH, "intermediate_size": HIDDEN, "num_hidden_layers": layers}
    config |= {"num_attention_heads": HEADS, "num_key_value_heads": HEADS // 2}
    config |= {"bos_token_id": 0, "eos_token_id": 2, "tie_word_embeddings": True}
    block = {"input_layernorm": (WIDTH,), "post_attention_layernorm": (WIDTH,)}
    block |= {f"self_attn.{n}_proj": (WIDTH // (1 + (n in "kv")), WIDTH) for n in "qkvo"}
    block |= {f"mlp.{n}_proj": (HIDDEN, WIDTH) for n in ("gate", "up")}
    block["mlp.down_proj"] = (WIDTH, HIDDEN)
    shapes = {f"layers.{i}.{name}": shape for i in range(layers) for name, shape in block.items()}
    shapes |= {"embed_tokens": (tokens, WIDTH), "norm": (WIDTH,)}
    return config, {f"model.{name}.weight": shape for name, shape in shapes.items()}


def write_instructed(folder):
    template = "{% for m in messages %}<s>{{ m.role }}\n{{ m.content }}{{ eos_token }}{% endfor %}"
    template += "{% if add_generation_prompt %}<s>assistant\n{% endif %}"
    name = write_base(folder, "llama")
    config = {"chat_template": template, "eos_token": {"content": "</s>"}}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    return name


def write_base(folder, kind="bart", layers=1, seed=0):
    """`kind` is bart, t5, flan or llama."""
    family, random = "t5" if kind == "flan" else kind, np.random.default_rng(seed)
    tokenizer = _tokenizer(family)
    tokens = tokenizer.get_vocab_size()
    sizes = {"bart": _bart, "llama": _llama, "t5": functools.partial(_t5, gated=kind == "flan")}
    config, shapes = sizes[family](tokens, layers)
    tensors = {}
    for name, shape in shapes.items():
        is_scale = len(shape) == 1 and name.endswith("weight")
        spread = 0.3 if "shared" in name or "positions" in name else 0.1
        tensors[name] = random.normal(is_scale, spread, shape).astype(np.float32)
    folder.mkdir(parents=True, exist_ok=True)
    config |= {"model_type": family, "vocab_size": tokens}
    (folder / "config.json").write_text(json.dumps(config))
    tokenizer.save(str(folder / "tokenizer.json"))
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    return str(folder)


def save_random_bert(folder, words, width=32):
    generator, names = np.random.default_rng(0), bert.Names()
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *filter(None, words)]
    tensors = {
        "embeddings.word_embeddings.weight": generator.normal(size=(len(words), width)),
        "embeddings.position_embeddings.weight": generator.normal(0, 0.1, (200, width)),
    }
    layer = [f"encoder.layer.0.{name}" for name in jax.tree.leaves(names.block)]
    for name in *layer, "embeddings.LayerNorm", names.transform, names.output_norm:
        matrix = generator.normal(0, 0.05, (width, width))
        tensors[f"{name}.weight"] = np.ones(width) if "Norm" in name else matrix
        tensors[f"{name}.bias"] = np.zeros(width)
    save_file(tensors, folder / "model.safetensors")
    (folder / "vocab.txt").write_text("\n".join(words))
    config = {"model_type": "bert", "num_hidden_layers": 1, "num_attention_heads": 2}
    config |= {"hidden_size": width, "intermediate_size": width}
    (folder / "config.json").write_text(json.dumps(config))
    return folder
