"""Of the `sound` score, fitted as docs/evaluation.md describes. They are part of the protocol."""

from stx_jax.checks.soundness import Coefficients

# Where the outside classifier's labels are the styles.
KNOWN_STYLES: Coefficients = {
    "grammar": {
        "bias": 0.81,
        "gain": 0.72,
        "total_gain": 0.35,
        "surprisal": -0.31,
        "longer": 0.84,
        "overlap": -0.56,
        "outside_clause": 0.52,
        "outside_source": -0.5,
    },
    "meaning": {
        "bias": 1.0,
        "cosine": 1.42,
        "content": 0.48,
        "overlap": -0.56,
        "shorter": -1.26,
        "surprisal": -0.35,
        "outside_style": 0.42,
    },
    "style": {
        "bias": 0.51,
        "outside_style": 1.1,
        "outside_clause": 0.99,
        "outside_source": -0.3,
        "corpus_clause": 0.23,
        "overlap": -0.52,
        "total_gain": 0.51,
    },
}
ANY_STYLES: Coefficients = {
    "grammar": {
        "bias": 1.24,
        "gain": 0.83,
        "total_gain": 0.09,
        "surprisal": -0.32,
        "longer": 0.66,
        "overlap": -0.71,
        "corpus_clause": 0.23,
    },
    "meaning": {
        "bias": 0.89,
        "cosine": 1.41,
        "content": 0.54,
        "overlap": -0.56,
        "shorter": -1.34,
        "surprisal": -0.43,
        "corpus_clause": 0.51,
    },
    "style": {
        "bias": 1.21,
        "corpus_style": 0.48,
        "corpus_clause": 0.45,
        "corpus_source": -0.27,
        "overlap": -0.46,
        "total_gain": 0.37,
    },
}
