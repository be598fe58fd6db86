import pytest

from stx_jax.text.languages import Language
from stx_jax.text.structure import is_fragment, prose_sentences


@pytest.mark.parametrize(
    ("text", "prose"),
    [
        *(
            (f"{marker} The soup was bad.", ["The soup was bad."])
            for marker in ("3.", "12)", "(a)", "b.", "iv.", "-", "•", "> *", "- [ ]", "2.1", "##")
        ),
        ("1. Pay now. 2. Stop calling.", ["Pay now.", "Stop calling."]),
        ("Rules:\n1. pay now\n2. stop calling", ["Rules:", "pay now", "stop calling"]),
        ("Hi Mark,\nThe soup was bad.\n\nThanks,\nHope Best\nSupport", ["The soup was bad."]),
        ("Dear Mr. Rude, the soup was bad. Best regards, Joy", ["the soup was bad."]),
        ("hey tom, pay up. - Ann", ["pay up."]),
        ("Hello team! Pay up.\nCheers\nAnn", ["Pay up."]),
        ("@SkyAir @ann_b my bag is gone", ["my bag is gone"]),
        ("@ann is late", ["@ann is late"]),
        ("Kind regards,", []),
        ("Good morning Ann", []),
        ("{n, plural, one {# rude waiter} other {# rude men}}", ["# rude waiter", "# rude men"]),
        ("3.5 stars is too many.", ["3.5 stars is too many."]),
        ("Best pizza in town", ["Best pizza in town"]),
        ("Best Pizza In Town", ["Best Pizza In Town"]),
        ("Love Thai Food", ["Love Thai Food"]),
        (
            "Thanks for nothing. I paid 20. It broke.",
            ["Thanks for nothing.", "I paid 20.", "It broke."],
        ),
        ("Morning service was awful,", ["Morning service was awful,"]),
    ],
)
def test_structure_is_no_part_of_a_sentence(text, prose):
    assert [text[start:end] for start, end in prose_sentences(text)] == prose


@pytest.mark.parametrize("text", ["bland", "Bland.", "Terrible Customer Service", "Cancel order"])
def test_a_few_words_with_no_clause_are_a_fragment(text):
    assert is_fragment(text) and not is_fragment(f"it was {text}")


@pytest.mark.parametrize(
    "structure",
    [
        "Yours disappointedly, Tim",
        "Good luck, Sam",
        "Have a nice weekend, Ann",
        "Hope you are well.",
    ],
)
def test_an_unusual_sign_off_is_structure_too(structure):
    for text in f"It was bad.\n{structure}", f"It was bad. {structure}":
        assert [text[a:b] for a, b in prose_sentences(text)] == ["It was bad."]


@pytest.mark.parametrize("text", ["It was awful, Tim", "Awful soup, Tim.", "Bad soup, rude staff"])
def test_a_remark_to_someone_is_prose(text):
    assert prose_sentences(text) == [(0, len(text))]


def test_a_letter_marks_an_item_inside_a_line():
    text = "a) It was bad. b) He was rude."
    assert [text[a:b] for a, b in prose_sentences(text)] == ["It was bad.", "He was rude."]


@pytest.mark.parametrize("text", ["im running late", "dont forget ur keys", "pls check it"])
def test_a_short_message_is_no_fragment(text):
    assert not is_fragment(text)


@pytest.mark.parametrize("words", [None, {"awesome", "service", "horrible", "terrible", "tacos"}])
@pytest.mark.parametrize(
    ("text", "is_foreign"),
    [
        ("omg pei wei is awesome !", False),
        ("tbh xochitl's birria slaps fr", False),
        ("Los Tres Amigos de la Mesa has horrible tacos.", False),
        ("El servicio fue terrible y no era bueno.", True),
        ("Der Kellner war sehr unhöflich.", True),
        ("Суп был ужасен.", True),
    ],
)
def test_slang_and_names_are_no_foreign_language(text, is_foreign, words):
    assert Language(words=words).is_foreign(text) == is_foreign
