import pytest

from stx_jax.text.opinions import states_an_opinion


@pytest.mark.parametrize("text", ["It was awful.", "The service lacked.", "It isn’t warm."])
def test_praise_blame_and_denial_are_opinions(text):
    assert states_an_opinion(text)


@pytest.mark.parametrize("text", ["The parcel goes to the York depot.", "Please send the notes."])
def test_facts_and_courtesies_are_none(text):
    assert not states_an_opinion(text)
