import unicodedata

import pytest

from stx_jax.errors import UsageError
from stx_jax.formats.glossaries import read_glossary
from stx_jax.rewriting.glossary import as_glossary, glossary_edits
from stx_jax.text.edits import apply_edits

GUEST = {"customer": "guest"}
BOTH = {"customer": "guest", "bad, bad": "good"}


def read(content, tmp_path, name="terms.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_glossary(tmp_path / name)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('customer,guest\n"bad, bad",good\n', BOTH),
        ("\ufeffPhrase;Becomes\r\ncustomer; guest\r\nbad, bad;good\r\n;\r\n", BOTH),
        ("from\tto\ncustomer\tguest\nbad, bad\tgood".encode("utf-16"), BOTH),
        ("customer,guest; friend", {"customer": "guest; friend"}),
        ("customer, guest; friend", {"customer": "guest; friend"}),
        ("customer,guest|friend\nsoup,broth", {"customer": "guest|friend", "soup": "broth"}),
        ("bad, bad;good", {"bad, bad": "good"}),
        ("bad, bad | good", {"bad, bad": "good"}),
        ('customer, "our guest"', {"customer": "our guest"}),
        ('phrase,becomes\ncustomer, "guest"\n"bad, bad", "good"', BOTH),
        ("customer,guest,\nso,,\n", GUEST | {"so": ""}),
        ("so,\n", {"so": ""}),
        ("Find,Replace\ncustomer,guest\n", GUEST),
        ("find,locate\n", {"find": "locate"}),
        ("phrase,becomes,\ncustomer,guest,\n", GUEST),
        ("phrase,becomes\ncustomer,guest,\n", GUEST),
        ("Our words\n\nphrase,becomes\ncustomer,guest\n", GUEST),
        ("Our words;;\n;;\nPhrase;Becomes;\ncustomer;guest;\n", GUEST),
        ("Our words, 2024\nphrase,becomes\ncustomer,guest\n", GUEST),
        ("Our words\ncustomer;guest\n", GUEST),
        ("id,becomes,phrase,note\n1,guest,customer,always\n", GUEST),
        ("customer,guest\nold,new\n", GUEST | {"old": "new"}),
        ("new,old\ncustomer,guest\n", GUEST | {"new": "old"}),
        ('{"old": "a", "new": "b", "customer": "guest"}', GUEST | {"old": "a", "new": "b"}),
        ("bonus,'+1\n", {"bonus": "+1"}),
        ('{"customer": "guest", "bad, bad": "good"}', BOTH),
        ('{\n  "customer": "guest",\n  "word": "term"\n}\n', GUEST | {"word": "term"}),
        ('[{"becomes": "guest", "phrase": "customer"}]', GUEST),
        ('{"a": "customer", "b": "guest"}\n\n{"A": "bad, bad", "B": "good"}', BOTH),
        ('{"customer": "guest"}\n{"bad, bad": "good"}', BOTH),
    ],
)
def test_a_glossary_is_read_however_it_was_saved(content, expected, tmp_path):
    assert read(content, tmp_path) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("phrase,becomes\n", "empty"),
        ("a,b\nc\n", "Line 2"),
        ("a\nb\n", "Line 1"),
        ("a,b\nbad, bad,good\n", "Line 2"),
        ("bad, bad,good\na,b\nc,d\n", "Line 1"),
        ("phrase,becomes,note\nbad, bad,good,\n", "Line 2"),
        ("a,b\nA,c\n", "second wording"),
        ('{"terms": {"a": "b"}}', "holds a list or an object"),
        ('[["a", "b"]]', "not a JSON object"),
    ],
)
def test_a_faulty_glossary_is_refused(content, cause, tmp_path):
    with pytest.raises(UsageError, match=cause):
        read(content, tmp_path)


def decomposed(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize(
    ("glossary", "source", "expected"),
    [
        (GUEST, "THE CUSTOMER LEFT.", "THE GUEST LEFT."),
        (GUEST, "Customers, CUSTOMERS and customers", "Guests, GUESTS and guests"),
        (GUEST, "The customer's and the customers’ bags", "The guest's and the guests’ bags"),
        (GUEST, "THE CUSTOMER'S BAG", "THE GUEST'S BAG"),
        ({"customer": "our VIP"}, "Customers wait.", "Our VIPs wait."),
        ({"customer": "person"}, "the customers' bags", "the people's bags"),
        ({"customer": "person"}, "'the customers' he said", "'the people' he said"),
        ({"child": "kid"}, "the children's menu", "the kids' menu"),
        ({"waitress": "member of staff"}, "two waitresses", "two members of staff"),
        ({"company": "business"}, "Companies", "Businesses"),
        ({"waiter": "staff"}, "the waiters", "the staff"),
        (GUEST | {"customers": "clientele"}, "the Customers", "the Clientele"),
        ({"soup": "hot soup"}, "hot soups, soups", "hot soups, hot soups"),
        ({"help desk": "care team"}, "The Help Desk", "The Care Team"),
        ({"FAQ": "help page"}, "FAQ: see the FAQ", "Help page: see the help page"),
        ({"FAQ": "help page"}, "SEE THE FAQ", "SEE THE HELP PAGE"),
        ({"phone": "iPhone"}, "Phones ring.", "iPhones ring."),
        ({"new": "fresh", "it": "this", "can": "may"}, "its news can't", "its news can't"),
        ({decomposed("café"): "bar"}, "two cafés", "two bars"),
        ({"чай": "tea"}, decomposed("чай"), "tea"),
    ],
)
def test_a_phrase_is_replaced_in_the_form_that_it_has(glossary, source, expected):
    assert apply_edits(source, glossary_edits(source, glossary, [])) == expected


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("A customer met an employee.", "An attendee met a user."),
        ("A CUSTOMER LEFT.", "AN ATTENDEE LEFT."),
        ("The class A customer left.", "The class A attendee left."),
    ],
)
def test_the_article_suits_the_new_wording(text, wanted):
    edits = glossary_edits(text, {"customer": "attendee", "employee": "user"}, [])
    assert apply_edits(text, edits) == wanted


def test_python_is_told_its_own_option_for_the_encoding(tmp_path):
    (path := tmp_path / "terms.csv").write_bytes("café,bar".encode("cp1252"))
    with pytest.raises(UsageError, match='glossary_encoding="windows-1252"'):
        as_glossary(path)
    assert as_glossary(path, "windows-1252") == {"café": "bar"}
