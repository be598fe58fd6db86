import numpy as np
import pytest

from stx_jax.checks.critic.probe import Probe, shipped


def test_it_recovers_the_mean_surprisal_whatever_the_features_scales():
    random = np.random.default_rng(0)
    states = random.normal(size=(4000, 3)) * [1, 100, 0.01] + [0, 50, 0]
    roots = 3 + 0.5 * states[:, 0]
    probe = Probe.fit(states, (roots + random.normal(0, 0.6, len(roots))) ** 2)
    assert probe(states) == pytest.approx(roots**2 + 0.36, abs=0.5)
    assert probe(states).mean() == pytest.approx(9 + 0.25 + 0.36, abs=0.1)


def test_another_base_has_none():
    assert shipped("0" * 64) is None
