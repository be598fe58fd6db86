import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stx_jax.text.sentences import sentence_spans


@pytest.mark.parametrize(
    "sentences",
    [
        ["Zoë's 😀 cost $14.50.", "Dr. Lee left!"],
        ["the soup was cold .", "we left ."],
        ["汤很冷。", "服务很好！"],
        ["It was good. :)"],
        [],
    ],
)
def test_paragraphs_are_split(sentences):
    text = " " + "  ".join(sentences) + " "
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*'aB.!?"( \n\r\u2028。汤😀\ud800\0', ". ", "\n\n"])).map("".join))
def test_spans_are_in_order_and_leave_out_only_space(text):
    position = 0
    for start, end in sentence_spans(text):
        assert position <= start < end
        assert not text[position:start].strip()
        assert text[start:end] == text[start:end].strip()
        position = end
    assert not text[position:].strip()
