"""The ablations, each a change to a method's default recipe, and their budgets."""

import dataclasses
import itertools
from typing import Any

Fields = dict[str, Any]

# Validation only at the end, so that every row is scored on its last weights.
FULL: Fields = {
    "train.validate_every": 10**9,
    "train.validation_sentences": 2,
    "train.calibration_sentences": 2,
}
_SMALL = FULL | {"train.buckets": 1, "train.checkpoint_every": 1000}
_BRIEF = _SMALL | {
    "data.vocab_size": 1500,
    "model.width": 64,
    "optimizer.warmup_steps": 20,
    "train.batch_size": 64,
}
REDUCED: dict[str, Fields] = {
    "onetomany": _BRIEF | {"train.steps": 200, "optimizer.name": "adam", "model.bank_size": 256},
    "adaptive": _BRIEF
    | {
        "train.steps": 500,
        "model.hidden_width": 128,
        "model.latent_width": 128,
        "optimizer.learning_rate": 1e-2,
    },
}
REDUCED_SENTENCES = 20_000  # of each style
BUDGETS = {
    "full": dict.fromkeys(REDUCED, FULL),
    "small": dict.fromkeys(REDUCED, _SMALL),
    "reduced": REDUCED,
}


@dataclasses.dataclass(frozen=True)
class Row:
    method: str
    title: str
    training: Fields = dataclasses.field(default_factory=dict)
    inference: Fields = dataclasses.field(default_factory=dict)
    draws: tuple[Fields, ...] = ()  # each raw draw takes one of these at random

    @property
    def key(self) -> str:
        return f"{self.method}: {self.title}"

    @property
    def run_name(self) -> str:
        """Rows that train alike share a run."""
        changes = [f"{name.split('.')[-1]}={value}" for name, value in self.training.items()]
        return ",".join([self.method, *changes])


def _off(method: str, **fields: Any) -> Row:
    title = ", ".join(f"`{name}={value}`" for name, value in fields.items())
    return Row(method, title, {f"model.{name}": value for name, value in fields.items()})


def _seeds(row: Row) -> list[Row]:
    """The row and two more seeds of it, to show how much of a difference is chance."""
    others = [
        Row(row.method, f"{row.title}, seed {seed}", row.training | {"seed": seed})
        for seed in (1, 2)
    ]
    return [row, *others]


def _losses() -> list[Row]:
    """Table 8. The seventh combination, all three, is the default."""
    weights = {
        "reconstruction": ["reconstruction", "naming"],
        "back-translation": ["back_translation", "bridge"],
        "classification": ["classification"],
    }
    return [
        Row(
            "onetomany",
            f"Table 8: only {' and '.join(kept)}",
            {f"model.{w}_weight": 0 for name in weights if name not in kept for w in weights[name]},
        )
        for count in (1, 2)
        for kept in itertools.combinations(weights, count)
    ]


# Every sentence is trained with the mean code, so no code says anything.
_NOISE = {"model.mean_codes": 1.0, "model.naming_weight": 0, "model.code_noise": 1.0}
_FIXED_CODE = {"decode.codes": "mean"}
NOISE_STAND_IN = Row("onetomany", "stand-in for CAE+noise", _NOISE, _FIXED_CODE)
_UNMASKED = {"model.hide_ordinary": 0, "model.hide_style": 0, "model.loose_masks": False}
_NO_CODE_LOSS = {"model.donors": 0, "model.naming_weight": 0}  # both work on hidden words
_ONLY_RECONSTRUCTION = {
    f"model.{name}_weight": 0
    for name in ("back_translation", "bridge", "classification", "adversarial")
}
_STRONG = {"model.adversarial_weight": 1, "model.discriminator_pace": 1}
LOSS_ROWS = [
    Row("onetomany", "losses: reconstruction alone", _ONLY_RECONSTRUCTION),
    Row("onetomany", "losses: no masks, all", _UNMASKED | _NO_CODE_LOSS | _STRONG),
    Row(
        "onetomany",
        "losses: no masks, reconstruction alone",
        _UNMASKED | _NO_CODE_LOSS | _ONLY_RECONSTRUCTION,
    ),
]
PAPERS_ROWS = [
    *_seeds(Row("onetomany", "default")),
    Row("onetomany", "Appendix E: retrieved codes", {}, {"decode.codes": "retrieved"}),
    Row("onetomany", "the mean code", {}, _FIXED_CODE),
    Row("onetomany", "Appendix E: retrieved in training", {"model.training_codes": "retrieved"}),
    Row("onetomany", "Table 5: shared encoders", {"model.share_encoders": True}),
    Row("onetomany", "Table 5: shared decoder", {"model.share_decoder": True}),
    *_losses(),
    NOISE_STAND_IN,
    Row(
        "onetomany",
        "stand-in for BTS+noise",
        _NOISE,
        _FIXED_CODE,
        tuple({"decode.beams": beams} for beams in (1, 5, 10, 15)),
    ),
    *_seeds(Row("adaptive", "default")),
    *_seeds(_off("adaptive", fusion="spatial")),
    *_seeds(_off("adaptive", fusion="batch_instance")),
]
ROWS = [
    *PAPERS_ROWS,
    *LOSS_ROWS,
    _off("onetomany", donors=0),
    _off("onetomany", naming_weight=0),
    _off("onetomany", mean_codes=0),
    Row("onetomany", "`0.1` recipe", {"recipe": "0.1"}),
    Row("onetomany", "`paper` recipe", {"recipe": "paper"}),
    _off("onetomany", hide_ordinary=0, hide_style=0),
    _off("onetomany", loose_masks=False),
    _off("onetomany", same_start=False),
    _off("onetomany", tie_embeddings=False),
    _off("onetomany", copy=False),
    _off("onetomany", normalise=False),
    _off("onetomany", relative_positions=False),
    _off("onetomany", transfer_every=1),
    _off("onetomany", adversarial_weight=1, discriminator_pace=1),
    Row(
        "onetomany",
        "`optimizer.name=sgd`",
        {"optimizer.name": "sgd", "optimizer.learning_rate": 0.1},
    ),
    Row("onetomany", "`rank=False`", {}, {"rewrite.rank": False}),
    _off("adaptive", restyle=0),
    _off("adaptive", rotary=0),
    Row("adaptive", "`paper` recipe", {"recipe": "paper"}),
    _off("adaptive", style_in_training=False),
    _off("adaptive", classifier="sigmoid"),
    _off("adaptive", latent_width=0),
    _off("adaptive", centre=False),
    _off("adaptive", hide_ordinary=0, hide_style=0),
    Row("adaptive", "`optimizer.name=adam`", {"optimizer.name": "adam"}),
    Row("adaptive", "8,000 tokens", {"data.vocab_size": 8000}),
    Row("adaptive", "`prune=False`", {}, {"rewrite.prune": False}),
    Row("adaptive", "`rank=False`", {}, {"rewrite.rank": False}),
]
