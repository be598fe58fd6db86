"""The card of a folder for `transformers`. It quotes no sentence of the data and no path."""

from stx_jax.api.card import base_metadata, named_base
from stx_jax.backbones.base import Base
from stx_jax.evaluation.tables.files import markdown_grid, markdown_text

_TEMPLATE = """\
---
library_name: transformers
{base_model}tags:
- text-style-transfer
---

# Style transfer into {title}

This model rewrites one sentence at a time into one style. {prompt}
`FOLDER` is this folder, or `OWNER/NAME` on the Hugging Face hub.

```python
from transformers import {kind}, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("FOLDER")
model = {kind}.from_pretrained("FOLDER")


def rewrite(sentence):
{body}

print(rewrite("Your sentence."))
```

## Model

{model}
## Limits

- This is the writer of a stx_jax model, with greedy decoding. Nothing ranks or checks its output,
  so a rewrite can change a fact, and a sentence that is already in the style may change too.
- It can repeat the words and the biases of its data. The terms of its base and its data apply.
{limit}"""
_TUNED = {
    "kind": "AutoModelForSeq2SeqLM",
    "prompt": "The style is in its weights, so\nthe prompt is the sentence alone.",
    "body": """\
    tokens = model.generate(**tokenizer(sentence, return_tensors="pt"))
    return tokenizer.decode(tokens[0], skip_special_tokens=True).strip()
""",
}
_PROMPTED = {
    "kind": "AutoModelForCausalLM",
    "prompt": "Its chat template holds the prompt, and\nreads only the last message. The reply "
    "ends with a quotation mark, which is no part of it.",
    "body": """\
    messages = [{"role": "user", "content": sentence}]
    inputs = tokenizer.apply_chat_template(messages, return_dict=True, return_tensors="pt")
    tokens = model.generate(**inputs)[0, inputs["input_ids"].shape[1] :]
    line = tokenizer.decode(tokens, skip_special_tokens=True).strip().partition("\\n")[0]
    return (line.rpartition('"')[0] if line.count('"') % 2 else line).strip()
""",
}
_OF_T5 = """\
- It needs transformers 5 or later. The decoder has an embedding table of its own, which holds the
  style, and a program that ties it to the encoder's loses the style. A warning says it is not tied.
"""
_OF_A_CHAT = "- A special token that is typed into a message is read as that token.\n"


def writer_card(method: str, base: Base, style: str) -> str:
    chats, is_t5 = method == "prompted", base.files.config["model_type"] == "t5"
    facts = {"Style": style, "Method": method, "Base": named_base(base.files.name)}
    return _TEMPLATE.format(
        base_model=base_metadata(base.files.name),
        title=markdown_text(style),
        model=markdown_grid(list(facts), [list(map(markdown_text, facts.values()))]),
        limit=_OF_A_CHAT * chats + _OF_T5 * is_t5,
        **(_PROMPTED if chats else _TUNED),
    )
