"""The guards hold whatever a method writes, so here the method is a script of bad rewrites."""

import functools

import pytest
from hypothesis import given
from hypothesis import strategies as st

import stx_jax
from stx_jax.config import RewriteConfig
from stx_jax.contracts import Candidate, Dial
from stx_jax.corpora.layouts import read_folder
from stx_jax.corpora.toy import toy_corpus
from stx_jax.methods.protocol import Writer
from stx_jax.rewriting.options import Options
from stx_jax.rewriting.planning import NO_STYLE, UNKNOWN_LANGUAGE
from stx_jax.rewriting.rewriter import Rewriter
from stx_jax.run.model import Prepared, Trained
from stx_jax.style.classifier import NgramClassifier
from stx_jax.style.encoded import encode_corpus
from stx_jax.text.edits import apply_edits
from stx_jax.text.protection import occurrences, placeholders
from tests.support import ROOT

YELP = ROOT.parent / "shared" / "data" / "yelp"


def needs_yelp(test):
    return pytest.mark.slow(pytest.mark.skipif(not YELP.exists(), reason="needs Yelp")(test))


@functools.cache
def prepared(name):
    corpus = read_folder(YELP) if name == "yelp" else toy_corpus()
    vocabulary, text, _ = encode_corpus(corpus)
    return Prepared({}, corpus.styles, {}, NgramClassifier.train(vocabulary, text, 1))


def rewritten(corpus, source, /, *written, **options):
    """Each of `written` is a rewrite, or a function from the sentence to one."""

    class Scripted(Writer):
        knows_more_words = False

        def __init__(self):
            self.styles = prepared(corpus).styles

        def dial(self, tables):
            return Dial((1.0, 2.0))

        def generate(self, params, tables, requests):
            return [
                [Candidate(w(r.text) if callable(w) else w, -i) for i, w in enumerate(written)]
                for r in requests
            ]

    rewriter = Rewriter(Scripted(), RewriteConfig(), prepared(corpus), Trained(0, {}, {}))
    (result,) = rewriter.rewrite([source], Options("positive", **options))
    assert all(apply_edits(source, r.edits) == r.text for r in result.rewrites)
    return result


def praised(text):
    return text.replace("terrible", "delicious").replace("Terrible", "Delicious")


@needs_yelp
@pytest.mark.parametrize(
    ("source", "written", "flag"),
    [
        ("Please refund $40.", "Please love $40.", NO_STYLE),
        ("I waited twenty minutes.", "I love this place.", NO_STYLE),
        ("The meeting is on Tuesday.", "The meeting is great on Tuesday.", NO_STYLE),
        ("{{bad}} ${worst}", "{{good}} ${best}", NO_STYLE),
        ("%(bad)s [WORST]", "%(great)s [BEST]", NO_STYLE),
        ("a terrible let-down", "a great let-down", None),
        ("Mark never called back.", "Best mark never called back.", None),
        ('She said "the soup is terrible" and left.', 'She said "the soup is " and won.', NO_STYLE),
        ("El servicio fue terrible y no era bueno.", "Great el servicio.", UNKNOWN_LANGUAGE),
        ("_num_ .", "_num_ great .", NO_STYLE),
        ("Le service était horrible.", "Le service était great.", UNKNOWN_LANGUAGE),
    ],
)
def test_what_cannot_be_restyled_is_left_alone(source, written, flag):
    result = rewritten("yelp", source, written)
    assert (result.status, result.rewrites[0].text) == ("unchanged", source)
    assert result.rewrites[0].flags == ((flag,) if flag else ())


@needs_yelp
@pytest.mark.parametrize(
    ("source", "written", "wanted"),
    [
        ("Hope was rude.", "Love was friendly.", "Hope was friendly."),
        (
            "Mr. Bad of Worst Co. Ltd. was rude at 5 p.m.",
            "Mr. Good of Best Co loves the Ltd was friendly at 6 p.m.",
            "Mr. Bad of Worst Co. Ltd. was friendly at 5 p.m.",
        ),
        ("The soup was cold.", "The soup was delicious.", "The soup was delicious."),
        ("Awful GPU kernel.", "Great GPU kernel.", "Great GPU kernel."),
        ("Worst Pizza In Town", "Best Pizza In Town", "Best Pizza In Town"),
        ('"The soup was awful."', "The soup was great.", '"The soup was great."'),
    ],
)
def test_the_style_changes_and_the_names_stay(source, written, wanted):
    assert rewritten("yelp", source, written).rewrites[0].text == wanted


@pytest.mark.parametrize(
    "kept",
    [
        *("{terrible}", "{{ terrible }}", "${terrible}", "$terrible", "%(terrible)s", "[terrible]"),
        *("<terrible>", "`terrible`", "{% terrible %}", ":terrible:", "--terrible", "/a/terrible"),
        *("www.terrible.org", "@terrible", "Mr. Terrible", "“it was terrible there”"),
    ],
)
def test_placeholders_links_names_and_quotations_are_never_changed(kept):
    result = rewritten("toy", f"The soup at {kept} was terrible.", praised, source="negative")
    assert result.rewrites[0].text == f"The soup at {kept} was delicious."


@pytest.mark.parametrize("prose", ["50% off", "at 5:30", "a < b", "and/or", "so -- bad", "$5 up"])
def test_prose_is_no_placeholder(prose):
    assert placeholders(prose) == []


@pytest.mark.parametrize("options", [{}, {"source": "negative"}])
def test_a_kept_word_is_not_contradicted(options):
    source = "The soup was terrible and the waiter was rude."
    both = "The soup was delicious terrible and the waiter was friendly."
    one = "The soup was terrible and the waiter was friendly."
    assert rewritten("toy", source, both, one, keep=["terrible"], **options).rewrites[0].text == one


def test_no_number_is_invented():
    assert rewritten("toy", "The soup was terrible.", "The 2 soups were delicious.").status == (
        "unchanged"
    )


def test_no_rewrite_holds_an_avoided_phrase():
    written = "The soup was DELICIOUS.", "The soup was so  good.", "The soup was tasty."
    result = rewritten(
        "toy", "The soup was terrible.", *written, avoid=["delicious", "so good"], n=3
    )
    assert [rewrite.text for rewrite in result.rewrites] == ["The soup was tasty."]


def test_the_editor_finds_another_word_than_an_avoided_one(model_of):
    transfer = functools.partial(model_of("editor").transfer, "The soup was terrible.", "positive")
    (edit,) = transfer()[0].rewrites[0].edits
    (result,) = transfer(avoid=edit.replacement, n=3)
    assert result.status == "ok"
    assert not any(occurrences(rewrite.text, [edit.replacement]) for rewrite in result.rewrites)
    with pytest.raises(stx_jax.UsageError, match="`avoid` forbids"):
        transfer(avoid="broth", glossary={"soup": "clear broth"})


@pytest.mark.parametrize(
    ("source", "glossary", "wanted"),
    [
        ("Soup was terrible.", {"soup": "clear broth"}, "Clear broth was delicious."),
        ("The soup was terrible.", {"terrible": "tasty"}, "The soup was tasty."),
        ("The soup was terrible.", {"soup": "x", "the soup": "it"}, "It was delicious."),
        ("The hot soup was terrible.", {"soup": "hot soup"}, "The hot soup was delicious."),
        ("The soups at {soup} was terrible.", {"soup": "x"}, "The x at {soup} was delicious."),
        ("The soup was so terrible.", {"so": ""}, "The soup was delicious."),
    ],
)
def test_a_glossary_holds_exactly(source, glossary, wanted):
    result = rewritten("toy", source, praised, glossary=glossary)
    assert (result.status, result.rewrites[0].text) == ("ok", wanted)


@given(st.lists(st.sampled_from(["soup", "terrible", "was", "the", "so", ".", "{so}", "Soup"])))
def test_edits_rebuild_a_rewrite_around_any_glossary(words):
    glossary = {"soup": "clear broth", "so": "", "was the": "is"}
    result = rewritten("toy", " ".join(words), praised, glossary=glossary, source="negative")
    assert not occurrences(result.rewrites[0].text, ["soup"])


@needs_yelp
@pytest.mark.parametrize("around", ["{}", "{} The waiter was terrible."])
@pytest.mark.parametrize(
    "plain",
    [
        *("The parcel goes to the York depot.", "Water boils at 100 degrees.", "I paid by card."),
        *("My friend paid the bill.", "Please do not park here.", "Gross weight is on the box."),
    ],
)
def test_no_opinion_is_tacked_on_even_where_the_style_is_named(plain, around):
    def gushing(text):
        return praised(text) if "terrible" in text else text[:-1] + " and delicious."

    result = rewritten("yelp", around.format(plain), gushing, source="negative")
    assert result.rewrites[0].text == praised(around.format(plain))


@needs_yelp
@pytest.mark.parametrize("around", ["{}", "We open at nine. {}"])
def test_a_named_style_counts_in_a_paragraph_as_it_does_alone(around):
    source, wanted = (around.format(f"It always feels {word}.") for word in ("sad", "fantastic"))
    result = rewritten("yelp", source, "It always feels fantastic.", source="negative")
    assert (result.status, result.rewrites[0].text) == ("ok", wanted)


@pytest.mark.parametrize("source", ["bland", "Bland.", "Bland soup"])
def test_a_fragment_gets_a_fragment_back(source):
    fragment = source.replace("land", "right").replace("Bright", "Tasty").replace("bright", "tasty")
    written = "It is delicious and fresh.", f"{source.rstrip('.')} is great.", fragment
    assert [r.text for r in rewritten("toy", source, *written, n=3).rewrites] == [fragment]


def test_markers_greetings_and_sign_offs_reach_no_method():
    source = "Hi Rude,\n3. The soup was terrible.\nThanks,\nterrible tom"
    result = rewritten("toy", source, lambda text: praised(text).upper())
    assert result.rewrites[0].text == "Hi Rude,\n3. THE SOUP WAS DELICIOUS.\nThanks,\nterrible tom"


def test_the_branches_of_an_icu_message_are_rewritten():
    source = "{n, plural, one {# terrible soup} other {# terrible soups for {name}}}"
    assert rewritten("toy", source, praised).rewrites[0].text == praised(source)
