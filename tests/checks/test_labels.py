import json

import numpy as np
import pytest

from stx_jax.checks.critic.labels import read_labels
from stx_jax.checks.protocol import Pair
from stx_jax.errors import UsageError

STYLES = ("rude", "kind")
nan = np.nan


def test_answers_are_completed_where_they_follow(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text(
        "\ufeffSource;Rewrite;To;Grammar;Meaning;Style;Sound\r\n"
        "a;b;Kind;1;1;1;\r\nc;d;rude;;no;;\r\n\r\ne;f;kind;;;;\r\ng;h;kind;;;;YES\r\ni;j;kind;1;;;0\r\n"
    )
    pairs, labels = read_labels(path, STYLES)
    assert pairs == [Pair("a", "b", 1), Pair("c", "d", 0), Pair("g", "h", 1), Pair("i", "j", 1)]
    np.testing.assert_equal(labels, [[1] * 4, [nan, 0, nan, 0], [1] * 4, [1, nan, nan, 0]])


def test_json_lines(tmp_path):
    path = tmp_path / "labels.jsonl"
    path.write_text(json.dumps({"source": "a", "rewrite": "b", "to": "kind", "sound": False}))
    np.testing.assert_equal(read_labels(path, STYLES)[1], [[nan, nan, nan, 0]])


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("source,rewrite,sound\na,b,1", "no target style"),
        ("source,to,sound\na,kind,1", "no rewrite"),
        ("source,rewrite,to\na,b,kind", "no labelled row"),
        ("source,rewrite,to,sound\na,b,nice,1", "line 2: Unknown style 'nice'"),
        ("source,rewrite,to,sound\na,b,kind,4", "line 2: sound is '4'"),
        ("source,rewrite,to,style,sound\na,b,kind,0,1", "sound must be 1 just when"),
        ("source,rewrite,to,sound" + "\na,b,kind,1" * 5001, "over 5,000"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_table_is_refused(tmp_path, table, cause):
    (tmp_path / "labels.csv").write_text(table)
    with pytest.raises(UsageError, match=cause):
        read_labels(tmp_path / "labels.csv", STYLES)


@pytest.mark.parametrize(
    "header", ["to,grammar,meaning_kept,style_ok", "Target style,Is fluent,sameMeaning,Style OK?"]
)
def test_columns_are_known_by_their_other_names(tmp_path, header, caplog):
    path = tmp_path / "labels.csv"
    path.write_text(f"source,rewrite,{header},style_score,meaning_lost\na,b,kind,1,0,1,0.9,1")
    np.testing.assert_equal(read_labels(path, STYLES)[1], [[1, 0, 1, 0]])
    assert "not reading 'style_score', 'meaning_lost'" in caplog.text


def test_our_guard_against_formulas_is_taken_off(tmp_path):
    (path := tmp_path / "labels.csv").write_text("source,rewrite,to,sound\n'- a,'Tis b,kind,1")
    assert read_labels(path, STYLES)[0] == [Pair("- a", "'Tis b", 1)]
