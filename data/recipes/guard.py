"""Trains the entailment check, and fits its confidence to labels that it was not trained on."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import regex
from etils import epath
from jaxtyping import Array, PRNGKeyArray

from data.recipes import civil, tone
from data.recipes.faults import Faults
from data.recipes.labels import Row, critics_rows
from data.recipes.sloppiness import sloppier
from stx_jax.api.model import load_rewriter
from stx_jax.backbones.hub import Pretrained
from stx_jax.backbones.loading import load_config, load_weights
from stx_jax.backbones.packing import pack
from stx_jax.checks import soundness
from stx_jax.checks.entailment import network, reader
from stx_jax.checks.entailment.critic import EntailmentCritic
from stx_jax.checks.protocol import Pair
from stx_jax.contracts import Batch, Metrics, Params
from stx_jax.methods.adapter.config import RECIPE
from stx_jax.text.edits import Span
from stx_jax.text.prose import attach_marks
from stx_jax.training.fitting import LEARNT, Fitting, Objective

STEPS = 800
_ROW_LENGTH, _MISFITS = 160, 6
_REAL, _CIVIL, _FAULTY = 0.6, 0.12, 0.5  # chances
_PULL = 2.0
_WRITERS = {"formal": "tone", "neutral": "civil"}
_SIGNALS = {
    "grammar": ("awkward", "added", "odd_kept", "odd_new", "length"),
    "meaning": (
        *("added", "lost", "added_word", "lost_word", "awkward"),
        *("new_words", "gone_words", "odd_gone", "odd_new", "unchanged"),
    ),
    "style": ("in_target", "in_other", "awkward", "odd_kept", "unchanged", "length"),
}


class Claim(NamedTuple):
    """None is not known."""

    premise: str
    hypothesis: str
    is_unsupported: bool | None
    is_awkward: bool | None = None
    words: Span | None = None  # of the hypothesis, that are unsupported


def _real(row: Row, data: Path) -> Iterator[Claim]:
    assert row.answers
    (source, rewrite), (grammar, meaning, _, _) = row.texts(data), row.answers
    adds, loses = (False if meaning else bool(span) or None for span in (row.added, row.lost))
    if source != rewrite:
        yield Claim(source, rewrite, adds, not grammar, row.added if adds else None)
        if loses is not None:
            yield Claim(rewrite, source, loses, None, row.lost if loses else None)


def _claims(data: Path) -> tuple[list[Claim], list[tuple[str, str]], list[tuple[str, str]]]:
    real = [claim for row in critics_rows(False) for claim in _real(row, data)]
    columns = "literal", "literal", "formal", "formal", "plain", "elevated", "recast", "reworded"
    voices = "brief", "gracious", "official"
    pairs = [
        (r["source"], r[name]) for r in tone.rows() for name in columns + voices * 2 if name in r
    ]
    pairs += [(row["elevated"], row["plain"]) for row in tone.rows() if "elevated" in row]
    return real, pairs, [(attach_marks(a), b) for a, b in civil.pairs(data / "paradetox")]


def _made(source: str, rewrite: str, faults: Faults, random: np.random.Generator) -> Claim:
    source = sloppier(source, random) if random.random() < 0.3 else source
    is_forwards = random.random() < 0.55
    if random.random() > _FAULTY:
        return (
            Claim(source, rewrite, False, False) if is_forwards else Claim(rewrite, source, False)
        )
    fault = faults(rewrite, random)
    if is_forwards or fault.loses is None:
        return Claim(
            source, fault.text, fault.adds, fault.is_awkward, fault.span if fault.adds else None
        )
    gone = [word for word in regex.findall(r"\w+", fault.gone) if word not in fault.text.split()]
    found = [m for word in gone if (m := regex.search(rf"(?i)\b{word}\b", source))]
    words = (min(m.start() for m in found), max(m.end() for m in found)) if found else None
    return Claim(fault.text, source, fault.loses, None, words if fault.loses else None)


def train(data: Path, steps: int, workdir: epath.Path, out: epath.Path, goes_on: bool) -> None:
    base = Pretrained(network.BASE)
    config, tokenizer, (real, pairs, toxic) = load_config(base, ""), base.tokenizer(), _claims(data)
    faults = Faults([rewrite for _, rewrite in pairs])

    def drawn(random: np.random.Generator) -> Claim:
        if random.random() < _REAL:
            return real[random.integers(len(real))]
        pool = toxic if random.random() < _CIVIL else pairs
        return _made(*pool[random.integers(len(pool))], faults, random)

    def row(random: np.random.Generator, number: int) -> Batch:
        labels, sequences, misfits = np.full((_ROW_LENGTH, 3), -1, np.float32), list[list[int]](), 0
        while misfits < _MISFITS:
            claim, start = drawn(random), sum(map(len, sequences))
            encoding = tokenizer.encode(claim.premise, claim.hypothesis)
            if start + len(encoding) > _ROW_LENGTH:
                misfits += 1
                continue
            sequences.append(encoding.ids)
            labels[start, : network.WORD] = [-1 if x is None else x for x in claim[2:4]]
            if claim.words or claim.is_unsupported is False:
                (first, last), offsets = claim.words or (0, 0), np.array(encoding.offsets)
                is_inside = (offsets[:, 0] < last) & (first < offsets[:, 1])
                own = np.where(np.array(encoding.sequence_ids) == 1, is_inside, -1)
                labels[start : start + len(encoding), network.WORD] = own
        packed = pack(sequences, [range(len(sequences))], _ROW_LENGTH)
        return {"pairs": np.stack(packed, axis=-1)[0], "labels": labels}

    def loss(params: Params, batch: Batch, key: PRNGKeyArray) -> tuple[Array, Metrics]:
        return network.loss(config, params[LEARNT], params["base"], batch)

    def init(key: PRNGKeyArray) -> Params:
        if goes_on:
            return jax.tree.map(jnp.float32, reader.shipped().learnt)
        return network.init(config, key)

    objective = Objective(init, {"base": load_weights(base)}, loss, row)
    optimizer = dataclasses.replace(RECIPE.optimizer, learning_rate=1.2e-3 / (1 + goes_on))
    learnt = Fitting(objective, dataclasses.replace(RECIPE, optimizer=optimizer)).run(
        steps, workdir
    )
    reader.save(out, {"base": dataclasses.asdict(base.pin)}, learnt)


def calibrate(data: Path, models: Path) -> None:
    entailment, parts, answers = reader.Entailment(models / "guard"), [], []
    for style, group in itertools.groupby(
        sorted(critics_rows(True), key=lambda r: r.to), lambda r: r.to
    ):
        rewriter, _ = load_rewriter(models / _WRITERS[style], {"rewrite.reviews": 0})
        critic, rows = EntailmentCritic(entailment, rewriter.scorer), list(group)
        pairs = [Pair(*row.texts(data), rewriter.styles.index(style)) for row in rows]
        parts.append(critic.signals(pairs, critic.supports(pairs)))
        answers += [row.answers for row in rows]
    signals = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    labels = np.array(answers, float)
    labels[:, -1] = np.nan  # soundness follows from the three answers
    prior = {q: dict.fromkeys((soundness.BIAS, *names), 0.0) for q, names in _SIGNALS.items()}
    fitted = {"coefficients": soundness.fit(prior, signals, labels, _PULL)}
    description = entailment.description | fitted
    reader.save(epath.Path(models / "guard"), description)
    _show_fit(soundness.answers(fitted["coefficients"], signals), answers)


def _show_fit(chances: np.ndarray, answers: Sequence[Sequence[int] | None]) -> None:
    *yes, invents = np.array(answers).T
    for name, chance, label in zip(soundness.QUESTIONS, chances.T, yes, strict=True):
        print(
            f"{name}: {label.mean():.0%} yes, AUC {soundness.area_under_curve(chance, label):.3f}"
        )
    for least in 0.3, 0.45, 0.6, 0.7, 0.8:
        kept, sound = chances[:, 1] >= least, np.prod(yes, axis=0)
        print(
            f"Meaning of {least} keeps {kept.mean():.0%} of {len(kept)}: "
            f"{(sound * kept).mean():.1%} of all sound, {(invents * kept).mean():.1%} invent"
        )
