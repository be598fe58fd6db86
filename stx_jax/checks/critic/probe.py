"""The masked passes, distilled: how surprising a token is, guessed from its unmasked state."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

SHIPPED = Path(__file__).with_name("coefficients.json")  # `python -m data.recipes.probe` writes it
_RIDGE = 1e-3


class Probe(NamedTuple):
    """Linear in the root of the surprisal, whose errors are of one size."""

    weights: Float[np.ndarray, " width"]
    bias: float
    variance: float  # of the errors, which squaring would otherwise lose

    @classmethod
    def fit(
        cls, states: Float[np.ndarray, "tokens width"], nats: Float[np.ndarray, " tokens"]
    ) -> "Probe":
        roots, mean, deviation = np.sqrt(nats.clip(0)), states.mean(axis=0), states.std(axis=0)
        scaled = (states - mean) / deviation
        products = scaled.T @ scaled + _RIDGE * len(roots) * np.eye(len(mean))
        weights = np.linalg.solve(products, scaled.T @ (roots - roots.mean())) / deviation
        errors = roots - states @ weights
        return cls(weights, float(errors.mean()), float(errors.var()))

    def __call__(self, states: Float[np.ndarray, "tokens width"]) -> Float[np.ndarray, " tokens"]:
        roots = np.einsum("tw,w->t", states, self.weights) + self.bias
        return roots.clip(0) ** 2 + self.variance * roots.clip(0, 1)


def shipped(sha256: str) -> Probe | None:
    """That of the base with these weights, if it has one."""
    found = json.loads(SHIPPED.read_bytes()).get(sha256)
    return found and Probe(**found | {"weights": np.array(found["weights"])})
