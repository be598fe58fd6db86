"""Finds names: the capitals that a corpus does not explain."""

from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE, Vocabulary
from stx_jax.text.edits import Span
from stx_jax.text.english import AFTER_A_SUBJECT, INDEFINITE_PRONOUNS, INSIDE_A_NAME

_BEFORE_A_CAPITAL = frozenset('.!?:"“‘(') | {"..."}
_COMMON = 1e-3  # words this frequent open sentences, and are seldom names


def name_spans(text: str, vocabulary: Vocabulary) -> list[Span]:
    """A name of several words is one span. One that opens the text starts before it, at -1."""
    spans = vocabulary.form.split(text)
    words, raw = [span.text.lower() for span in spans], [text[s.start : s.end] for s in spans]
    ids = vocabulary.ids(words)
    long_words = [word for word in raw[1:] if word[0].isalpha() and len(word) > 2]
    is_title = len(long_words) > 2 and all(word[0].isupper() for word in long_words)

    def is_name(index: int) -> bool:
        word, spelling = raw[index], vocabulary.spellings[ids[index]]
        if not word[0].isupper() or word.isupper() or word.startswith(("I'", "I’")):
            return False
        if spelling and not spelling.islower():  # the corpus writes it so
            return bool(vocabulary.fixed[ids[index]])
        after_initial = index > 1 and raw[index - 1] == "." and raw[index - 2].istitle()
        if index == 0 or (raw[index - 1] in _BEFORE_A_CAPITAL and not after_initial):
            return opens_with_a_name(index)
        # Where the corpus is cased, speech may follow a comma.
        may_be_speech = spelling and not vocabulary.form.lowercase and raw[index - 1] == ","
        return not (is_title or may_be_speech)

    def opens_with_a_name(index: int) -> bool:
        following = raw[index + 1] if index + 1 < len(raw) else ""
        counts = vocabulary.counts[:, ids[index]] / vocabulary.totals
        if not following or counts.min() > _COMMON or words[index] in INDEFINITE_PRONOUNS:
            return False
        if following in AFTER_A_SUBJECT or words[index].endswith("'s"):
            return True
        if following.istitle() and len(following) > 1 and following[1].isalpha():
            return not text.istitle()
        is_telling = vocabulary.evidence[:, ids[index]].max() >= STYLE_WORD_EVIDENCE
        return bool(counts.any()) and not is_telling and following.endswith("ed")

    found: list[Span] = []
    previous = 0
    for index in filter(is_name, range(len(spans))):
        between = " ".join(words[previous + 1 : index])
        end = spans[index].end + (words[index + 1 : -1][:1] == ["."])  # as in "Ltd. was"
        if found and (not between or between in INSIDE_A_NAME):
            found[-1] = (found[-1][0], end)
        else:
            found.append((spans[index].start or -1, end))
        previous = index
    return found
