"""The adapter method's fields. See docs/reference/configuration.md."""

import dataclasses

from stx_jax.config import OptimizerSpec, Recipe, RewriteConfig, TrainConfig, within


@dataclasses.dataclass(frozen=True)
class ModelConfig:
    base: str = "facebook/bart-base"
    rank: int = within(16, 1, 512)
    voices: int = within(0, 0, 16)  # further ways to build a sentence, beside the usual one


@dataclasses.dataclass(frozen=True)
class DecodeConfig:
    strength: float = within(0.75, 0, 1)  # the first that is tried
    margin: float = within(4.0, 0)
    hold: float = within(0.0, 0, 100)  # nats, for going on with the source
    voice_hold: float = within(0.0, 0, 100)  # more of those, in a voice other than the usual
    judge_weight: float = within(0.0, 0)  # against a candidate that is partly in another style
    novelty: float = within(1.5, 0, 100)  # nats, for a word that nothing in the source calls for
    shortlist: bool = True  # a rare word of that kind cannot be written at all
    codes: bool = True  # further versions take other style codes
    temperature: float = within(1.0, 0, 10)  # at which those with no code are sampled
    repetition: float = within(1.0, 0, 100)  # nats, for a new word that an earlier version has


@dataclasses.dataclass(frozen=True)
class RewordingConfig(RewriteConfig):
    """With the defaults of a writer that rewords whole sentences."""

    confidence: float = within(0.5, 0.5, 0.9999)
    style_weight: float = within(0.3, 0)
    change_cost: float = within(0.0, 0)
    reviews: int = within(5, 0, 100)
    entailment: bool = True
    # The check knows changes of tone. Another style may hedge or simplify, which it would doubt.
    least_meaning: float = within(0.1, 0, 1)
    retry_below: float = within(0.05, 0, 1)


RECIPE = Recipe(
    0,
    OptimizerSpec("adam", 2e-3, warmup_steps=15, decay_steps=100, weight_decay=0.0),
    TrainConfig(batch_size=4, steps_per_dispatch=1, log_every=20, checkpoint_every=50),
)
