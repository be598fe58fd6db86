import pytest

from stx_jax.text.icu import prose_spans, syntax_spans


@pytest.mark.parametrize(
    ("message", "prose"),
    [
        (
            "{n, plural, one {# rude waiter} other {# rude waiters}}",
            ["# rude waiter", "# rude waiters"],
        ),
        (
            "Sadly, {n,plural,offset:1 =0{no one came}other{{host} and # more came}} to {place}.",
            ["Sadly, ", "no one came", "{host} and # more came", " to {place}."],
        ),
        (
            "{who, select,\n  she {She had {n, plural, one {a dish} other {# dishes}}}\n"
            "  other {It cost {sum, number, ::currency/EUR}}\n}",
            ["She had ", "a dish", "# dishes", "It cost {sum, number, ::currency/EUR}"],
        ),
        (
            "{n, selectordinal, one {It''s the #st '}' here} other {It's the #th}}",
            ["It''s the #st '}' here", "It's the #th"],
        ),
        ("{n, plural, one {} other {cut short", ["cut short"]),
        ("Dear {name}, } is no {n, number} message", ["Dear {name}, } is no {n, number} message"]),
    ],
)
def test_the_branches_are_prose(message, prose):
    assert [message[start:end] for start, end in prose_spans(message)] == prose


def test_all_but_the_words_must_stay():
    message = "{n, plural, one {# bad '{'dish'}'} other {{who}''s # bad dishes}} today"
    kept = [message[start:end] for start, end in syntax_spans(message)]
    assert kept == ["{n, plural, one {", "#", "'{'", "'}'", "} other {", "{who}", "#", "}}"]
    assert syntax_spans("Table #4 of {name}") == []
