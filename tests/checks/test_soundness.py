import numpy as np
import pytest

from stx_jax.checks import soundness

TRUE = {
    "grammar": {"bias": 1.0, "a": 2.0},
    "meaning": {"bias": 2.0, "b": -1.0},
    "style": {"bias": 0.5, "c": 1.5},
}
ZERO = {question: dict.fromkeys(own, 0.0) for question, own in TRUE.items()}


def drawn(count):
    generator = np.random.default_rng(0)
    signals = dict(zip("abc", generator.normal(size=(3, count)), strict=True))
    yes = generator.random((count, 3)) < soundness.answers(TRUE, signals)
    return signals, np.column_stack([yes, yes.all(axis=1)]).astype(float)


def flat(coefficients):
    return [value for own in coefficients.values() for value in own.values()]


def test_fitting_finds_the_coefficients_that_drew_the_labels():
    signals, labels = drawn(20_000)
    assert flat(soundness.fit(ZERO, signals, labels, 1.0)) == pytest.approx(flat(TRUE), abs=0.1)
    labels[:, :3] = np.nan
    assert flat(soundness.fit(ZERO, signals, labels, 1.0)) == pytest.approx(flat(TRUE), abs=0.3)


def test_a_few_labels_move_the_coefficients_only_a_little():
    signals, labels = drawn(3)
    found = soundness.fit(TRUE, signals, np.zeros_like(labels), 20.0)
    assert flat(found) == pytest.approx(flat(TRUE), abs=0.3)
    assert all(found[question]["bias"] < TRUE[question]["bias"] for question in TRUE)


def test_area_under_curve_counts_a_tie_as_half():
    chances, yes = np.array([0.1, 0.5, 0.5, 0.9]), np.array([0, 0, 1, 1])
    assert soundness.area_under_curve(chances, yes) == 3.5 / 4
