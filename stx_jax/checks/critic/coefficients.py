"""The default base model, and the coefficients fitted with it as docs/critic.md describes."""

from stx_jax.checks.soundness import Coefficients

BASE = "distilbert/distilroberta-base"
COEFFICIENTS: Coefficients = {
    "grammar": {
        "bias": 1.12,
        "seams": -1.05,
        "surprise": 0.04,
        "more_surprise": -0.23,
        "new_surprise": -0.49,
        "function_words": 0.49,
        "worst_function_word": -0.88,
        "drift": -1.05,
        "gained": 1.09,
        "share_changed": 0.52,
        "in_other": -0.23,
    },
    "meaning": {
        "bias": 1.0,
        "lost": -0.2,
        "worst_loss": -0.53,
        "dropped": -0.73,
        "added": -0.16,
        "invented": -1.06,
        "drift": 0.12,
        "net_seams": -0.32,
        "surprise": -0.52,
        "more_surprise": -0.15,
        "facts": -0.17,
    },
    "style": {
        "bias": 1.19,
        "in_target": -0.06,
        "in_other": -1.0,
        "source_in_target": -0.28,
        "classifier": 0.09,
        "word_left": -0.58,
        "replaced": 0.55,
        "more_surprise": -0.33,
        "unchanged": -0.35,
    },
}
