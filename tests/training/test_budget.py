"""A plan that ends early is lengthened."""

import types

import pytest

from stx_jax.api import budget


@pytest.mark.parametrize(
    ("now", "enough", "steps"),
    [(130, 1000, 260), (130, 150, 150), (130, 110, None), (280, 1000, None), (400, 1000, None)],
)
def test_spare_time_becomes_steps_until_the_text_is_learnt(monkeypatch, now, enough, steps):
    monkeypatch.setattr(budget, "time", types.SimpleNamespace(monotonic=lambda: now))
    notes = {"planned": {"train.steps": 100}}
    longer = budget.Budget(5, 0, {}, notes).lengthened(100, 10, enough)
    assert (longer and longer.notes["planned"]["train.steps"]) == steps
