"""Writes the page that raters get, and the key that they must not get."""

import hashlib
import itertools
import json
import random
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from etils import epath

from stx_jax import storage
from stx_jax.corpora.corpus import Corpus
from stx_jax.errors import UsageError, option
from stx_jax.evaluation.pages import render
from stx_jax.evaluation.split import Outputs, Split
from stx_jax.evaluation.study.blinding import Blinding

PAGE, KEY = "study.html", "key.json"
SET_SIZE = 5
QUESTIONS = {
    "style": "Which is more clearly in the wanted style?",
    "content": "Ignoring style, which keeps more of the original's meaning?",
    "fluency": "Which has fewer errors and reads more fluently?",
    "diversity": "Which has more varied sentences with the same meaning?",
    "overall": "Which better keeps the meaning and has the wanted style?",
}


def create_study(
    directory: epath.PathLike,
    corpus: Corpus,
    systems: Mapping[str, Outputs],
    *,
    sentences: int = 200,
    sets: bool = False,
    seed: int = 0,
    split: Literal["test", "dev"] = "test",
) -> dict[str, Any]:
    """Compares two systems on a sample of sentences, singly or in sets of five. Returns the key."""
    if len(systems) != 2:
        raise UsageError(f"A study compares two systems, not {len(systems)}. Give exactly two.")
    if sentences < 1:
        raise UsageError(f"{option('sentences')} is {sentences}. Give 1 or more.")
    lines = Split(corpus, split)
    checked, directions = lines.checked_systems(systems)
    outputs = {name: runs[0] for name, runs in checked.items()}
    most = max(len(line) for run in outputs.values() for rows in run.values() for line in rows)
    if sets and most == 1:
        raise UsageError(
            "Sets need several rewrites of a line, and both systems have one. "
            f"Make them with stx transfer {option('n', SET_SIZE)}, or leave out {option('sets')}."
        )
    generator = random.Random(seed)
    every = [(d, line) for d in directions for line in range(len(lines.sources[d[0]]))]
    chosen = generator.sample(every, min(sentences, len(every)))
    # Each system is on the left equally often, so a rater's liking for one side cancels out.
    names = list(systems)
    sides = [names[::-1] if index % 2 else names for index in range(len(chosen))]
    generator.shuffle(sides)
    texts = [
        [t for rows in run.values() for line in rows for t in line] for run in outputs.values()
    ]
    blinding = Blinding(corpus, texts)

    def shown(rewrites: Sequence[str], source: str) -> list[str]:
        # A short set would give its system away, so it is filled with repeats.
        filled = itertools.islice(itertools.cycle(rewrites), SET_SIZE if sets else 1)
        return [blinding.shown(text, source) for text in filled]

    items = []
    for (direction, line), order in zip(chosen, sides, strict=True):
        source = lines.sources[direction[0]][line]
        both = [shown(outputs[name][direction][line], source) for name in order]
        original = blinding.shown(source, source)
        items.append({"source": original, "target": direction[1], "sides": both})
    questions = {name: text for name, text in QUESTIONS.items() if sets or name != "diversity"}
    study = hashlib.sha256(json.dumps(items).encode()).hexdigest()[:12]
    key = {
        "study": study,
        "systems": names,
        "questions": list(questions),
        "items": [
            {"source": source, "target": target, "line": line + 1, "A": order[0], "B": order[1]}
            for ((source, target), line), order in zip(chosen, sides, strict=True)
        ],
    }
    page = render("study.html", study=study, items=items, questions=questions, sets=sets)
    _write(epath.Path(directory), key, page)
    return key


def _write(directory: epath.Path, key: Mapping[str, Any], page: str) -> None:
    text = json.dumps(key, indent=2) + "\n"
    try:
        # Answers that are already out could never be tallied without the old key.
        if (directory / KEY).exists() and (directory / KEY).read_bytes() != text.encode():
            raise UsageError(f"{directory} holds another study. Choose a new folder.")
        storage.write_text(directory / KEY, text)
        storage.write_text(directory / PAGE, page)
    except OSError as error:
        raise UsageError(
            f"Cannot write to {directory}: {error.strerror}. Choose another folder."
        ) from None
