"""The default base model, and the coefficients fitted with it as docs/critic.md describes."""

from stx_jax.checks.soundness import Coefficients

BASE = "distilbert/distilroberta-base"
COEFFICIENTS: Coefficients = {
    "grammar": {
        "bias": 1.25,
        "seams": -1.03,
        "surprise": 0.05,
        "more_surprise": -0.24,
        "new_surprise": -0.47,
        "function_words": 0.41,
        "worst_function_word": -0.88,
        "drift": -1.1,
        "gained": 1.3,
        "share_changed": 0.48,
        "in_other": -0.28,
    },
    "meaning": {
        "bias": 1.01,
        "lost": -0.75,
        "worst_loss": -0.32,
        "dropped": -0.65,
        "added": -0.72,
        "invented": -0.94,
        "drift": 0.35,
        "net_seams": -0.25,
        "surprise": -0.49,
        "more_surprise": -0.19,
        "facts": -0.93,
    },
    "style": {
        "bias": 1.29,
        "in_target": 0.06,
        "in_other": -0.98,
        "source_in_target": -0.29,
        "classifier": -0.08,
        "word_left": -0.62,
        "replaced": 0.61,
        "more_surprise": -0.42,
        "unchanged": -0.4,
    },
}
