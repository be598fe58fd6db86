"""The model card of an export. It quotes no sentence of the data and no path."""

import json
import re
from collections.abc import Collection
from typing import Any

import numpy as np
from etils import epath

from stx_jax import storage
from stx_jax.evaluation.tables.files import markdown_grid, markdown_text, to_markdown
from stx_jax.rewriting.planning import MAX_CHARACTERS
from stx_jax.run.directory import RunDirectory
from stx_jax.run.model import Prepared, Trained
from stx_jax.run.records import VALIDATION, read_records

CARD = "README.md"
_CRITIC = "critic.json"
_ON_HUB = re.compile(r"[\w-][\w.-]*/[\w.@-]+")
_TEMPLATE = """\
---
library_name: stx_jax
{base_model}tags:
- text-style-transfer
- jax
---

# Style transfer: {title}

This stx_jax model rewrites text from one of its styles into another. `FOLDER` is this folder, or
`hf://OWNER/NAME` on the Hugging Face hub.

```python
import stx_jax

(result,) = stx_jax.load("FOLDER").transfer("Your text.", to={target!r})
print(result.rewrites[0].text, result.status)
```

## Model

{model}
## Styles and training data

{data}
## Scores

{scores}
## Limits

- Text on unfamiliar subjects or in other languages may come back unchanged, or be rewritten badly.
- A rewrite can change the meaning or break the grammar. `style_score` measures style and not sense.
  {confidence}
- A text of over {characters:,} characters, or a very long sentence, comes back as `too_long`.
"""
_OF_A_CORPUS = """\
- It can repeat the words and the biases of its data. Its files list only words and short phrases
  that five or more different sentences share. The data's own terms may apply.
"""


def model_card(
    path: epath.PathLike, prepared: Prepared, trained: Trained, files: Collection[str]
) -> str:
    run, config = RunDirectory(path), prepared.config
    base = config["model"].get("base", "")
    has_critic = _CRITIC in files or config.get("rewrite", {}).get("entailment")
    facts = {
        "Method": config["method"],
        "Base": named_base(base) if base else "None: trained from scratch",
        "Training steps": f"{trained.step:,}",
        "Critic": "Yes" if has_critic else "No",
    }
    if not prepared.classifier:
        facts = {"Method": config["method"], "Training corpus": "None"}
    return (_TEMPLATE + _OF_A_CORPUS * bool(prepared.classifier)).format(
        base_model=base_metadata(base),
        title=markdown_text(", ".join(prepared.styles)),
        target=prepared.styles[1],
        model=markdown_grid(list(facts), [list(map(markdown_text, facts.values()))]),
        data=_data(run, prepared),
        scores=_scores(run, trained.step) if prepared.classifier else "None were recorded.\n",
        confidence="`confidence` is the critic's estimate that a rewrite is sound."
        if has_critic
        else "There is no critic, so rewrites have no `confidence`.",
        characters=MAX_CHARACTERS,
    )


def named_base(base: str) -> str:
    return base if _ON_HUB.fullmatch(base) else "A local folder"


def base_metadata(base: str) -> str:
    """The line of a card's header that links it to its base on the hub."""
    return f"base_model: {json.dumps(base.partition('@')[0])}\n" if _ON_HUB.fullmatch(base) else ""


def _data(run: RunDirectory, prepared: Prepared) -> str:
    sizes: dict[str, Any] = {"Words": prepared.vocabulary.totals} if prepared.classifier else {}
    if run.text_files().has("style_offsets.npy"):
        sizes = {"Sentences": np.diff(run.text_files().read_array("style_offsets.npy"))} | sizes
    rows = [
        [markdown_text(style), *(f"{int(counts[index]):,}" for counts in sizes.values())]
        for index, style in enumerate(prepared.styles)
    ]
    return markdown_grid(["Style", *sizes], rows)


def _scores(run: RunDirectory, step: int) -> str:
    if (metrics := run.evaluation / "metrics.json").exists():
        return "On the test split, from the run's last evaluation:\n\n" + to_markdown(
            storage.read_json(metrics)
        )
    for record in read_records(run.logs / VALIDATION):
        if record["step"] == step:
            return (
                "It was not evaluated on the test split. On a sample of the dev split, its own "
                f"classifier put {record['on_style']:.0f}% of rewrites in the target style, and "
                f"they kept {record['content_kept']:.0f}% of the content words. The model ranks "
                "with that classifier, so the first figure flatters it.\n"
            )
    return "None were recorded. `stx evaluate` before `stx export` adds them.\n"
