import pytest
from hypothesis import given
from hypothesis import strategies as st

from stx_jax.checks.facts import FactCheck
from stx_jax.style.vocabulary import NO_WORDS

CHECK = FactCheck(NO_WORDS, keeps_claims=True)


@pytest.mark.parametrize(
    ("source", "rewrite", "flag"),
    [
        ("it was 89 bucks", "It cost 89 cents.", 'changed "89 bucks" to "89 cents"'),
        ("it was $89", "It cost £89.", 'changed "$89" to "£89"'),
        ("come over tonite", "Please come tomorrow.", 'changed "tonite" to "tomorrow"'),
        ("c u 2moro", "I will see you.", 'lost "2moro"'),
        ("due on fri", "It is due on Monday.", 'changed "fri" to "Monday"'),
        ("waited 2hrs", "I waited 2 minutes.", 'changed "2 hrs" to "2 minutes"'),
        ("be there at 5", "I will be there at 5 pm.", 'added "5 pm"'),
        ("took three tries", "It took four tries.", 'changed "3" to "4"'),
        ("it weighs 1.5 kg", "It weighs 15 kg.", 'changed "1.5 kg" to "15 kg"'),
        ("it costs $1.50", "It costs $150.", 'changed "$1.50" to "$150"'),
        ("ask priya", "Please ask Maria.", 'added "Maria"'),
        ("I told Omar about it", "I mentioned it.", 'lost "Omar"'),
        ("see www.a.org", "See the site.", 'lost "www.a.org"'),
        ("The parcel did not arrive.", "The parcel did arrive.", 'lost "not"'),
        ("i cant come to the party", "I can come to the party.", 'changed "cant" to "can"'),
        ("she paid for the taxi", "He paid for the taxi.", 'changed "she" to "He"'),
    ],
)
def test_a_changed_fact_is_quoted(source, rewrite, flag):
    assert CHECK.flags(source, rewrite) == (flag,)


@pytest.mark.parametrize(
    ("source", "rewrite"),
    [
        ("it was 89 bucks", "It cost $89."),
        ("owe u 5k", "I owe you 5,000."),
        ("going 2 town 4 lunch b4 7.30", "I am going to town for lunch before 7:30."),
        ("gr8, c u sat", "Very good. I will see you on Saturday."),
        ("we sat for 2hrs", "We were seated for two hours."),
        ("can i come in", "May I come in?"),
        ("ask priya tmrw", "Please ask Priya tomorrow."),
        ("which one is it", "Which is it?"),
        ("i cant come", "I am unable to come."),
        ("u dont know", "You do not know."),
    ],
)
def test_the_same_facts_in_other_words_pass(source, rewrite):
    assert CHECK.flags(source, rewrite) == ()


def test_a_change_of_opinion_may_deny():
    opinions = FactCheck(NO_WORDS, keeps_claims=False)
    assert opinions.flags("the soup is good .", "the soup is not good .") == ()
    assert opinions.flags("good on friday .", "bad on monday .") == (
        'changed "friday" to "monday"',
    )


@given(st.text(st.characters() | st.sampled_from("0124 $.,:kpm")))
def test_any_text_keeps_its_own_facts(text):
    assert CHECK.flags(text, text) == ()


@pytest.mark.parametrize(
    ("verb", "denied"),
    [("conducts", "does not conduct"), ("replied", "did not reply"), ("closes", "doesn't close")],
)
def test_a_denial_is_seen_though_the_verb_loses_its_ending(verb, denied):
    source, rewrite = (f"The new one {each} at the end of the line." for each in (verb, denied))
    check = FactCheck(NO_WORDS, keeps_claims=True)
    assert check.flags(source, rewrite) == (f'changed "{verb}" to "{denied}"',)
    assert check.flags(rewrite, source) == (f'changed "{denied}" to "{verb}"',)
