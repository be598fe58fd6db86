"""One module for each family of pretrained models. Any module that is put here is found.

It has `MODEL_TYPES`, as config.json spells them; `config(settings)`, which turns config.json into
a `TransformerConfig`; and `weights(settings, tensors)`, which turns PyTorch's tensors into:

    embedding
    encoder, decoder    either or both: blocks, positions, embedding_norm, final_norm
    output              if it predicts words: kernel, bias, and perhaps transform and norm first
    classifier          if it classifies: pooler, classes

Both raise KeyError for what is missing. `ASSUMED` may name settings that must have one value.
"""

import importlib
import pkgutil

_MODULES = [importlib.import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__)]
FAMILIES = {model_type: module for module in _MODULES for model_type in module.MODEL_TYPES}
