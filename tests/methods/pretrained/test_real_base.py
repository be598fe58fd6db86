"""Pins rewrites from a published base, through an export of format 3. Never regenerate it.

Its adapters, of rank 2, learnt 250 steps of the `source` and `formal` columns of data/tone.
"""

import pytest

import stx_jax
from tests.support import ROOT

pytestmark = pytest.mark.slow  # downloads google/flan-t5-small
PINNED = {
    "can u send me the report by 5?": "Could you please send me the report by 5?",
    "thx for ur help with the move": "Thank you for your assistance with the move.",
    "ill call u tomorrow": "I will call you tomorrow.",
    "3. ill call u to\u00admorrow": "3. I will call you to\u00admorrow.",
    "Dana isnt coming to the meeting": "Dana is not attending the meeting.",
}


def test_its_rewrites_are_those_of_its_release():
    model = stx_jax.load(ROOT / "tests/fixtures/format_3/flan_t5_small")
    results = model.transfer(PINNED, "formal", source="casual")
    assert {result.source: result.rewrites[0].text for result in results} == PINNED
    assert {result.status for result in results} == {"ok"}
