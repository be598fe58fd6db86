"""Finds the sentences of a paragraph."""

import regex
import sentencex

_SURROGATE = regex.compile(r"[\ud800-\udfff]")
WORD_CHARACTER = regex.compile(r"[\p{L}\p{N}]")


def valid_unicode(text: str) -> str:
    """With the same offsets. No tokenizer takes half an emoji, which JavaScript may send."""
    return _SURROGATE.sub("\ufffd", text)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence, in characters. Only white space lies outside them."""
    # sentencex takes only valid Unicode. Its English rules know the stops of other scripts too.
    boundaries = sentencex.get_sentence_boundaries("en", valid_unicode(text))
    spans: list[tuple[int, int]] = []
    start = 0
    for end in [*(boundary["end_index"] for boundary in boundaries[:-1]), len(text)]:
        piece = text[start:end]
        if piece.strip():
            last = start + len(piece.rstrip())
            if spans and not WORD_CHARACTER.search(piece):  # a smiley ends the sentence before it
                spans[-1] = (spans[-1][0], last)
            else:
                spans.append((end - len(piece.lstrip()), last))
        start = max(start, end)
    return spans
