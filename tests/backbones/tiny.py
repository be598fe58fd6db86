"""Tiny random models, saved as `transformers` saves them."""

import pytest
import tokenizers

SPECIAL = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]", "[END]"]


def save_tiny(folder, kind, words, spread=0.5, **settings):
    """`kind` names a class of `transformers`. Returns the PyTorch model."""
    transformers = pytest.importorskip("transformers", reason="the judges extra is not installed")
    import torch

    vocabulary = {word: i for i, word in enumerate([*SPECIAL, *words])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.normalizer = tokenizers.normalizers.Lowercase()
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="[END]", mask_token="[MASK]"
    ).save_pretrained(folder)
    model_class = getattr(transformers, kind)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    sizes |= {"intermediate_size": 24, "hidden_dim": 24, "max_position_embeddings": 200}
    config = model_class.config_class(
        vocab_size=len(vocabulary), pad_token_id=1, bos_token_id=5, eos_token_id=5,
        **sizes | settings,
    )  # fmt: skip
    torch.manual_seed(0)
    model = model_class(config).eval()
    for name, tensor in model.named_parameters():  # so that no bias or scale is trivial
        is_scale = tensor.ndim == 1 and name.endswith("weight")
        torch.nn.init.normal_(tensor, float(is_scale), spread)
    model.save_pretrained(folder)
    return model
