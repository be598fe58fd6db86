import difflib
import json
import shutil
import subprocess
from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stx_jax.cli.main import main
from stx_jax.formats.diffs import line_pairs, unified_diff
from tests.support import assert_refused, call

PAGE = (
    '\ufeff# Notes\r\n\r\n- The soup\r\n  was *terrible*.\r\n\r\n```\r\nif a == "terrible":\r\n```'
)


@pytest.fixture
def transfer(trained, capsys):
    def go(*arguments, stdin=b""):
        return call(
            main, ["transfer", trained("editor"), "--to=positive", *arguments], capsys, stdin
        )

    return go


@pytest.fixture
def page(tmp_path):
    (tmp_path / "a.MD").write_bytes(PAGE.encode())
    return tmp_path / "a.MD"


def test_a_document_is_known_by_its_name(transfer, page, model_of):
    (line,) = model_of("editor").transfer("The soup was terrible.", "positive")
    expected = PAGE.replace("terrible", line.rewrites[0].edits[0].replacement, 1)
    assert transfer(page).out == expected != PAGE
    assert transfer("--markup=markdown", stdin=PAGE.encode()).out == expected
    assert json.loads(transfer(page, "--format=jsonl", "-n2").out)["source"] == PAGE
    assert transfer(page, "--strength=0").out == PAGE
    assert transfer(page, "--markup=none").out.startswith("# Notes\n\n")


def test_mdx_is_known_by_its_name(transfer, tmp_path):
    code = 'export const note = "The soup was terrible."\n\n<Note>\n\n    The soup was '
    (tmp_path / "a.mdx").write_text(code + "terrible.\n\n</Note>\n")
    out = transfer(tmp_path / "a.mdx").out
    assert out.startswith(code) and out.count("terrible") == 1


def test_a_broken_dkim_signature_is_told(transfer):
    ran = transfer("--markup=email", stdin=b"DKIM-Signature: v=1\n\nThe soup was terrible.\n")
    assert "breaks the mail's DKIM signature" in ran.err


def test_every_method_rewrites_documents(model_of, method):
    source = '<p class="terrible">The soup was <b>terrible</b>.</p>'
    (result,) = model_of(method).transfer(source, "positive", markup="html")
    text = result.rewrites[0].text
    assert text.startswith('<p class="terrible">') and text.count("terrible") == 1
    assert "<b>" in text and "<b></b>" not in text


@pytest.mark.skipif(not shutil.which("patch"), reason="patch is not installed")
@pytest.mark.parametrize("markup", ["markdown", "none"])
def test_a_diff_is_a_patch(transfer, page, markup):
    rewritten = transfer(page, f"--markup={markup}").out
    diff = transfer(page, f"--markup={markup}", "--diff").out
    subprocess.run(["patch", "--binary", page], input=diff.encode(), check=True)
    patched = page.read_bytes().decode()
    assert patched != PAGE and patched.count("\r\n") == PAGE.count("\r\n")
    assert patched.lstrip("\ufeff").splitlines() == rewritten.lstrip("\ufeff").splitlines()


def test_the_diff_of_an_encoded_mail_is_readable(transfer):
    message = EmailMessage()
    message.set_content("The soup was terrible.", cte="base64")
    ran = transfer("--markup=email", "--diff", stdin=message.as_bytes().rstrip())
    assert "\n-The soup was terrible.\n+The soup was " in ran.out


@given(st.lists(st.sampled_from([False] * 5 + [True]), max_size=40))
def test_hunks_are_those_of_difflib(changed):
    old = [f"{number}\n" for number in range(len(changed))]
    new = ["x" * change + line for change, line in zip(changed, old, strict=True)]
    ours = "".join(unified_diff("a", line_pairs("".join(old), "".join(new))))
    theirs = "".join(difflib.unified_diff(old, new, "a", "a"))
    assert sorted(ours.replace("1,1 +1,1 ", "1 +1 ").split("\n")) == sorted(theirs.split("\n"))


@pytest.mark.parametrize(
    ("options", "cause"), [(["-n2"], "--format jsonl"), (["--diff", "--format=jsonl"], "--diff")]
)
def test_options_that_do_not_go_together(transfer, page, options, cause):
    assert_refused(transfer(page, *options), cause)
