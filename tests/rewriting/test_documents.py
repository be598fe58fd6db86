import email
import email.policy
import io
import random
import re
from email.message import EmailMessage

import html5lib
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from stx_jax.errors import UsageError
from stx_jax.formats.documents.mail import BREAKS_DKIM
from stx_jax.formats.documents.markups import read_document
from stx_jax.rewriting.documents import LEFT, rewrite_documents
from stx_jax.rewriting.results import Result, Rewrite
from stx_jax.text.edits import Edit, apply_edits, edits_between, touches

SWAPS = {"terrible": "great", "Terrible": "Great", "bad": "good", "cold": "hot"}
ADDED = ["", "fine", "very good", "<b>", "*", "_x_", "# ", "- ", "1. ", "&amp;", "`", "[a]", "|"]
ADDED += ["\\", "!", "é汤", "---", "> ", "</p>", "=", "  "]


def stand_in(edits_of, seen=None):
    """Takes a model's place, and like one leaves protected spans alone."""

    def rewrite(texts, protected):
        results = []
        for text, spans in zip(texts, protected, strict=True):
            edits = tuple(e for e in edits_of(text) if not touches(e.start, e.end, spans))
            best = Rewrite(apply_edits(text, edits), 0.9, edits)
            results.append(Result(text, (best,), "ok" if edits else "unchanged"))
        (seen if seen is not None else []).extend(texts)
        return results

    return rewrite


def swapping(swaps=SWAPS, seen=None):
    pattern = re.compile("|".join(map(re.escape, swaps)))

    def edits_of(text):
        for match in pattern.finditer(text):
            yield from (e.shifted(match.start()) for e in edits_between(match[0], swaps[match[0]]))

    return stand_in(edits_of, seen)


def scrambling(seed):
    def edits_of(text):
        chance = random.Random(f"{seed}{text}")
        words = re.finditer(r"\w+(?: \w+)? ?|\w+|\S", text)
        return [
            Edit(word.start(), chance.choice(word.span()), chance.choice(ADDED))
            for word in words
            if chance.random() < 0.25
        ]

    return stand_in(edits_of)


def rewritten(text, markup, rewrite=None):
    (result,) = rewrite_documents([text], markup, rewrite or swapping())
    assert apply_edits(text, result.rewrites[0].edits) == result.rewrites[0].text
    return result.rewrites[0].text


def check(marked, markup):
    """In `marked`, {old>new} is what must change."""
    source, expected = (re.sub(r"\{(\w+)>(\w+)\}", side, marked) for side in (r"\1", r"\2"))
    assert rewritten(source, markup) == expected


@pytest.mark.parametrize(
    "marked",
    [
        "## {Terrible>Great} service ##",
        "- **Food:** the soup was *{terrible>great}* (see [our {bad>good} review](bad 'bad')).",
        '```py\nif status == "bad":\n```\n\n    bad\n\nSo `bad` and <kbd>bad</kbd> is {bad>good}.',
        "\ufeff---\r\ntitle: bad\r\n---\r\n> 1. {bad>good}\r\n>    and {cold>hot}  \r\nso\\\r\n",
        'A <i translate="no">bad <i>bad</i> bad</i> is {bad>good}, <b class=notranslate>bad</b>.',
        "+++\ntitle = 'bad'\n+++\n{bad>good}\n===",
        "| so bad too | b |\n|-|-|\n| bad | It \\| was {bad>good}. |\n| It was {bad>good} | bad |",
        "[bad], [bad][], [{bad>good}][bad], ![bad](bad) <http://bad.a> www.a.b/bad\n\n[bad]: bad",
        "- [x] {bad>good} &amp; \\*{cold>hot}\\* {{ bad }} :bad: [[bad]] $bad$ $5 ~~{bad>good}~~",
        "> <p title='bad'>\n> {bad>good}\n> </p>\n\n<script>\nbad\n</script>\n<!-- bad -->",
        "{bad>good}[^bad] and **b**ad.\n\n[^bad]: It was {cold>hot}.\n\n::: bad\n{bad>good}\n:::",
    ],
)
def test_only_the_prose_of_markdown_changes(marked):
    check(marked, "markdown")


@pytest.mark.parametrize(
    "marked",
    [
        '<p class="bad">The soup was <b>{terrible>great}</b> &amp; {cold>hot}.</p>',
        "<!doctype html><title>bad</title><style>bad</style><script>'<p>bad'</script>{bad>good}",
        "<pre>bad <b>bad</b></pre><textarea><p>bad</textarea><svg><text>bad</text></svg>{bad>good}",
        "<p translate=no>bad<p>{bad>good} <code>bad</code> <span class=notranslate>bad</span>",
        "<![if bad]><![bad]><!-- a -- > bad --><?bad?></>{bad>good} < {cold>hot} &lt &x <a b='bad",
        "<?php if ($a->bad > 1) { echo 'bad'; } ?>{bad>good} <?= $b->bad ?><?php $c->bad",
        "<table><tr><th>It was bad.<td>bad<td>It was {bad>good}.<tr><td><p>{bad>good}</table>",
    ],
)
def test_only_the_prose_of_html_changes(marked):
    check(marked, "html")


@pytest.mark.parametrize(
    ("markup", "source"),
    [
        ("markdown", "> The **soup**\n> was [not](a)  `hot` &amp; good."),
        ("html", "<li>\n The <b>soup </b><br>\n was <a>not</a> <code>hot</code> &amp; good. </li>"),
        ("email", "To: a\n\nThe soup \nwas not hot\n& good.\n"),
    ],
)
def test_a_sentence_is_read_whole(markup, source):
    rewritten(source, markup, swapping(seen=(seen := [])))
    assert seen == ["The soup was not hot & good."]


@pytest.mark.parametrize(
    ("source", "swaps", "expected"),
    [
        ("It was *bad*.", {"was bad": "is great"}, "It is *great*."),
        ("It was *bad*.", {"bad": "very bad"}, "It was very *bad*."),
        ("It was *bad*.", {"bad": "so very good"}, "It was *so very good*."),
        ("It was *very bad* here.", {"very bad": "good"}, "It was *good* here."),
        ("It was *very* bad here.", {"very bad": "good"}, "It was *good* here."),
        ("It was *bad*, and hot.", {"bad,": "good"}, "It was *good* and hot."),
        ("I would **not** go back.", {"not ": ""}, "I would **go** back."),
        ("> I would\n> not go.", {"not ": ""}, "> I would\n> go."),
        ("> I would not\n> go.", {"not ": ""}, "> I would\n> go."),
        ("`x` is bad", {"x is": "My x is"}, "My `x` is bad"),
        ("- bad", {"bad": "1. <b>*a*</b>"}, "- 1\\. \\<b\\>\\*a\\*\\</b\\>"),
    ],
)
def test_markup_moves_with_its_words(source, swaps, expected):
    assert rewritten(source, "markdown", swapping(swaps)) == expected


@pytest.mark.parametrize("markup", ["markdown", "html"])
def test_no_sentence_runs_across_a_templates_statement(markup):
    source, seen = "{% if bad %}\nIt was bad\n{% else %}\nSo {{ bad }} cold\n{% endif %}", []
    after = rewritten(source, markup, swapping(seen=seen))
    assert seen == ["It was bad", "So {{ bad }} cold"]
    assert after == source.replace("was bad", "was good").replace("cold", "hot")


@pytest.mark.parametrize("markup", ["markdown", "html"])
@pytest.mark.parametrize(
    "kept",
    [
        '<script/>var a = "bad";\n\nbad</script>',
        '<SCRIPT src="a" />bad <p>bad</script>',
        "<textarea/>bad</textarea>",
        '<div translate="no">\n\nbad\n\n<div>\n\n- bad\n\n</div>\n\n*bad*\n\n</div>',
        '<section class="a notranslate">\nbad\n\nbad </section>',
        '<div\n\n translate="no" title="bad">bad</div>',
        "<div><pre>\nbad\n\nbad\n</pre><!-- bad\n\nbad --><style>\n\nbad\n\n</style></div>",
        "<svg>\n<title/><style/>\n\nbad\n\n</svg><svg/>",
        '{% highlight ruby %}\nputs "bad"\n\nbad < 1 `\n<div>\n{% endhighlight %}',
        "{%- raw -%}bad {{ bad }} {% if a %}bad{% endif %}{%- endraw -%}",
        "{% comment %}bad{% comment %}bad{% endcomment %}\n\nbad{% endcomment %}",
        "{% codeblock lang:js %}\n\nbad\n\n{% endcodeblock %}{% mermaid %}bad{% endmermaid %}",
        "{{< highlight go >}}\nbad\n\nbad\n{{< /highlight >}} {{% code %}}bad{{% /code %}}",
        '{% include a.html\n\n text="*bad* <b>bad</b>' + " bad" * 200 + '" %}',
        '{{< figure alt="*so* bad" >}} {{ a | default: "<b>bad</b>" }} {{{ bad }}} ${bad}',
        "{# bad\n\nbad #} {{!-- {{a}} bad\n\nbad --}} {{! bad }} {{-- bad --}} {* bad *}",
        "<% if a < b # bad\n\n bad %> <%= a > 'bad' %> <%# bad %> <?= $a->bad ?>",
        "@if ($bad)\n@php\n\nbad\n@endphp\n@endif",
    ],
)
def test_code_and_untranslated_blocks_stay(markup, kept):
    check(f"It was {{cold>hot}}.\n\n{kept}\n\nIt was {{bad>good}}.\n", markup)


@pytest.mark.parametrize(
    ("markup", "marked"),
    [
        ("html", "---\ntitle: bad\n---\n{% block a %}{% for a in bad %}{bad>good}{% endfor %}"),
        ("html", "{% set a = 1 %}{bad>good}{% set b %}bad{% endset %}{{#if bad}}{bad>good}{{/if}}"),
        ("html", """<a href="<?php echo "bad>" ?>" {% if a > bad %}b{% endif %}>{bad>good}</a>"""),
        ("html", '<?xml version="1.0"?><script src="a"/><p>{bad>good}</p>'),
        ("html", "<div/>" * 600 + "{bad>good}<span translate=no />bad"),
        ("html", "<p>{n, plural, one {# {bad>good} cook} other {# {bad>good} cooks}}</p>"),
        ("markdown", "`{% raw %}` is {bad>good}\n\n```\n{{\n```\n\n{bad>good} `{% endraw %}` }}"),
        ("markdown", "A lone { is {bad>good}, as is <code>\n\n{bad>good} <iframe />\n\n{bad>good}"),
        ("markdown", "{{< note >}}\n[{bad>good}]({{ site.url }}/bad)\n{{< /note >}} {#bad}"),
        ("markdown", "@endre(the cook) is {bad>good}\n@else {bad>good} @elseif($bad)"),
        ("markdown", "import duties are {bad>good}\n\nexport is {bad>good}\n\n    bad"),
        (
            "mdx",
            "<Tabs>\n  <Tab>\n    *{bad>good}*\n    ```js\n    bad {\n\n    bad\n    ```\n</Tab>",
        ),
        ("mdx", "<A>\n\n        It was {bad>good}: `{`, \\{, $\\{a'$ and {cold>hot}.\n\n</A>"),
        ("mdx", "<A translate='no'>bad\n\nbad</A> {bad>good} <CodeBlock>\nbad\n</CodeBlock>"),
    ],
)
def test_prose_beside_code_is_still_rewritten(markup, marked):
    check(marked, markup)


@pytest.mark.parametrize("markup", ["markdown", "mdx"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "marked",
    [
        'export const note = "the soup was bad"',
        "import {\n  bad,\n\n  cold } from './bad'\nimport bad, * as a from 'a'\nimport 'bad.css'",
        "export const a = {\n  b: 'bad }',\n\nbad: `\n\nbad ${c(`bad }`)}`, // bad }\n\nd: /[{]/}",
        "export default function A() {\n\nreturn <p>It's bad :) http://bad</p>\n\n}",
        "export const A = () =>\n\n<p>\n\n  bad\n\n</p>",
        '<Note title="bad" on={() => a > "bad"} {...bad} style={{a: {b: "bad"}, c: 1}} />',
        '<a.B\n  c={<D e="bad">bad</D>}\n\n  f="bad\n\nbad"\n>\n{bad>good}\n</a.B>',
        "<A>\n<B c='bad'>It was {bad>good} {d.bad}</B>\n<>{cold>hot}</>\n</A>",
        "{items.map(a => (\n\n<li key={a}>It's *bad*, {a}</li>\n\n))}",
        'So {a ? "*bad*" : {b: `bad`}} is {bad>good} {/* bad }\n\nbad */}',
    ],
)
def test_only_the_prose_of_mdx_changes(markup, line_end, marked):
    check(f"# {{Terrible>Great}}\n{marked}\n\nIt was {{bad>good}}.".replace("\n", line_end), markup)


def test_a_sentence_runs_across_inline_jsx_and_ends_at_a_block():
    source = "<A>The <B c={1}>soup</B> of {a.b} was hot</A>\n<A>\n    So:\n    - one\n</A>"
    rewritten(source, "mdx", swapping(seen=(seen := [])))
    assert seen == ["The soup of {a.b} was hot", "So:", "one"]


def test_javascript_that_never_closes_is_refused():
    with pytest.raises(UsageError, match=r"'export const a = \{' never closes"):
        rewritten("export const a = {\n\nbad", "mdx")


def test_a_bodys_byte_order_mark_is_no_word():
    source, seen = "Content-Type: text/plain; charset=utf-8\n\n\ufeffbad soup\n", []
    assert rewritten(source, "email", swapping(seen=seen)) == source.replace("bad", "good")
    assert seen == ["bad soup"]


def test_a_passage_whose_rewrite_has_no_place_is_left_and_flagged():
    source = "*so* *bad*\n\nIt was cold.\n\nnot - this"
    rewrite = swapping({"so bad": "good", "cold": "hot", "not ": ""})
    (result,) = rewrite_documents([source], "markdown", rewrite)
    assert result.rewrites[0].text == source.replace("cold", "hot")
    assert (result.status, result.rewrites[0].flags) == ("missed_style", (LEFT["markup"],))


def test_a_long_paragraph_is_given_in_whole_sentences():
    source, seen = "".join(f"Soup {i} was *bad*, `bad`. " for i in range(900)), []
    assert rewritten(source, "markdown", swapping(seen=seen)) == source.replace("*bad*", "*good*")
    assert all(len(text) < 2100 and text.startswith("Soup") for text in seen)


LETTER = """\
Zoë, the soup was {terrible>great}
and {cold>hot}.

- {bad>good} wine

    if bad:

On Monday 3 May, a bad
person wrote:
> It was bad.

So {bad>good}. A long line, longer than any that quoted-printable lets stand without a soft break.
--\x20
Bad Company, bad street
"""


def mail(plain, transfer, charset="utf-8", policy=email.policy.SMTP):
    message = EmailMessage()
    message["To"], message["Subject"] = "bad <bad@example.com>", "bad"
    message.set_content(plain, cte=transfer, charset=charset)
    quoted = "<blockquote>bad</blockquote><div class=gmail_signature>bad</div>"
    message.add_alternative(f"<p>Zoë was <i>cold</i>.</p>{quoted}", "html", cte=transfer)
    message.add_attachment("It was bad.", filename="bad.txt")
    return message.as_bytes(policy=policy)


def through_a_file(content, markup, rewrite=None, encoding="utf-8"):
    document = read_document(io.BytesIO(content), markup, encoding)
    return document.encoded(rewritten(document.text, markup, rewrite))


def parts(content):
    return list(email.message_from_bytes(content, policy=email.policy.default).walk())


@pytest.mark.parametrize("transfer", ["8bit", "quoted-printable", "base64"])
@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1"])
def test_only_what_the_sender_wrote_changes(transfer, charset):
    source, expected = (re.sub(r"\{(\w+)>(\w+)\}", side, LETTER) for side in (r"\1", r"\2"))
    before = mail(source, transfer, charset)
    after = through_a_file(before, "email")
    *_, plain, page, _ = parts(after)
    assert plain.get_content().replace("\r", "") == expected
    assert page.get_content() == parts(before)[3].get_content().replace("cold", "hot")
    assert [part.items() for part in parts(after)] == [part.items() for part in parts(before)]
    assert after[-150:] == before[-150:] and b"\n" not in after.replace(b"\r\n", b"")


@pytest.mark.parametrize(
    "source",
    [
        "Content-Type: multipart/signed; boundary=b\n\n--b\n\nbad\n--b--\n",
        "Content-Type: message/rfc822\n\nTo: a\n\nbad\n",
        "Content-Type: text/plain; charset=klingon\n\nbad\n",
        "Content-Transfer-Encoding: base64\n\nbad\n",
        "To: a\n\nFine.\n\n-----Original Message-----\nbad\n",
        "To: a\n\nFine.\n\nFrom b@example.com Mon May  3 09:00:00 2021\nSubject: bad\n\nbad\n",
        "To: a\n\nIt was cold.\n",  # seven bits cannot hold the rewrite
    ],
)
def test_a_mail_that_cannot_be_changed_safely_is_left(source, caplog):
    assert rewritten(source, "email", swapping({"bad": "good", "cold": "brûlé"})) == source
    assert "klingon" not in caplog.text


@pytest.mark.parametrize(
    "others",
    [
        '<div style="border:none;border-top:solid #E1E1E1 1.0pt"><p>Quen: A</p></div><p>bad',
        "<p><b>From:</b> A<br>\n<b>Sent:</b> Monday<br><b>Subject:</b> bad<o:p></o:p></p><p>bad",
        "<p><b>Von:</b> A<br><b>Gesendet:</b> Montag<br><b>Betreff:</b> bad</p><p>bad",
        "<p>De&nbsp;: A</p><p>Envoyé&nbsp;: lundi</p><p>Objet&nbsp;: bad</p><p>bad",
        '<hr><div id="x_divRplyFwdMsg">bad</div><div>bad</div>',
        '<hr id="zwchr"><div>bad</div>',
        "<br>-----Original Message-----<br>bad<p>bad",
        "<div>-------- Message d'origine --------</div>bad",
        "<div>Begin forwarded message:</div>bad",
        "<div>On 3 May, at 9:00, A &lt;bad@example.com&gt; wrote:</div><div>bad</div>",
        "<div>On 3 May, at 9:00, bad wrote:</div><blockquote>bad</blockquote>So {bad>good}",
        "<br>&gt; bad<br>&gt; bad<br>So {bad>good}",
        "<br>--&nbsp;<br>It is bad.<p>bad",
        "<p>Sent from my bad phone</p>",
        "<p>Kind regards,</p><p>Sam Lee</p><p>We are bad.</p><p>P.S. It was {bad>good}.</p>",
        '<p><a name="_MailAutoSig">bad</a></p><p>bad</p>',
        '<div id="ms-outlook-mobile-signature">bad</div><div class="ydp1yahoo_quoted">bad</div>',
        '<div name="quote">bad</div><div id="sig123">bad</div><div class="zmail_extra">bad</div>',
        '<div name="messageReplySection">bad</div><div data-marker="__SIG_PRE__">bad</div>',
    ],
)
def test_an_html_body_keeps_what_the_sender_did_not_write(others):
    check(f"Content-Type: text/html\n\n<div>It was {{cold>hot}}.\n{others}", "email")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "others",
    [
        "Thanks,\nSam\nWe are bad.\n\nPS: it was {bad>good}.",
        "Von: A\nGesendet: Montag\nAn: B\n\nbad",
        "On 3 May, 9:00, bad wrote:\n\nbad",
        "On 3 May, 9:00, bad wrote:\n\n> bad\n\nSo {bad>good}.",
        "Thanks,\n\nIt was {bad>good}.\n\n{% if bad %}{bad>good}{% endif %}",
    ],
)
def test_a_plain_body_keeps_what_the_sender_did_not_write(others, line_end):
    check(f"To: a\n\nIt was {{cold>hot}}.\n\n{others}\n".replace("\n", line_end), "email")


def test_a_letters_structure_is_no_part_of_a_sentence():
    letter = "Hi Sam,\nThe soup was\ncold\n1. Bad wine\n(b) Bad tea\nCheers,\nAl"
    for source in (f"\n{letter}", "Content-Type: text/html\n\n" + letter.replace("\n", "<br>")):
        rewritten(source, "email", swapping(seen=(seen := [])))
        assert seen == ["The soup was cold", "Bad wine", "Bad tea"]


@pytest.mark.parametrize(
    ("headers", "body", "read"),
    [
        (
            "; charset=ISO-2022-JP",
            b"\x1b$@F|K\\\x1b(J a\x1b(B\n\x1b$BF|\x1b(B bad",
            "日本 a 日 bad",
        ),
        ("; charset=utf-8 (Unicode)", "café bad".encode(), "café bad"),
        (
            ' (a); charset=(b)"cp1252" (c)\nContent-Transfer-Encoding: 8bit (d)',
            b"\xe9 bad",
            "é bad",
        ),
        ("; charset*=''iso-8859-15", b"\xa4 bad", "€ bad"),
        (
            "; charset=latin1\nContent-Transfer-Encoding: quoted-printable",
            b"It=92s bad",
            "It’s bad",
        ),
        ("; charset=us-ascii", b"It\x92s bad", "It’s bad"),
        ("; charset=gb2312", "镕 bad".encode("gbk"), "镕 bad"),
        ("; charset=iso-8859-1", "\ufeffé bad".encode(), "é bad"),
        ("", "é bad".encode(), "é bad"),
    ],
)
def test_a_body_is_read_in_the_charset_of_its_label(headers, body, read):
    source = f"Content-Type: text/plain{headers}\n\n".encode() + body
    after = through_a_file(source, "email", swapping(seen=(seen := [])))
    assert (seen, after) == ([read], source.replace(b"bad", b"good"))


def test_a_charset_of_seven_bits_holds_more_than_ascii():
    source = "Content-Type: text/plain; charset=iso-2022-jp\n\n日 bad\n"
    after = through_a_file(source.encode("iso-2022-jp"), "email", swapping({"bad": "好"}))
    assert after.decode("iso-2022-jp") == source.replace("bad", "好")


@pytest.mark.parametrize(
    ("source", "flags"),
    [
        ("To: a\r\ndkim-signature: v=1;\r\n bh=a\r\n\r\nbad", (BREAKS_DKIM,)),
        ("DKIM-Signature: v=1\n\nFine.", ()),
        ("To: a\r\n\r\nbad\r\nDKIM-Signature: v=1", ()),
    ],
)
def test_a_broken_dkim_signature_is_flagged(source, flags):
    (result,) = rewrite_documents([source], "email", swapping())
    assert result.rewrites[0].flags == flags


@pytest.mark.parametrize(
    ("text", "codec", "option"),
    [
        ("\ufeffZoë was bad\r\n", "utf-8", "utf-8"),
        ("\ufeffZoë was bad\r\n", "utf-16-be", "utf-8"),
        ("Zoë was bad", "cp1252", "latin-1"),
        ("<meta charset=iso-8859-1>Zoë was bad", "cp1252", "utf-8"),
    ],
)
def test_a_file_keeps_its_encoding(text, codec, option):
    after = through_a_file(text.encode(codec), "html", swapping({"bad": "好"}), option)
    assert after == text.replace("bad", "好").encode(codec, "xmlcharrefreplace")


@pytest.mark.parametrize(
    ("markup", "source", "message"),
    [
        ("markdown", "> " * 70 + "a", "over 64 deep"),
        ("markdown", "*a " * 70 + "a* " * 70, "over 64 deep"),
        ("html", "<div>" * 600, "over 512 deep"),
        ("html", "a" * 5_000_001, "limit is 5,000,000"),
        (
            "email",
            "".join(f"Content-Type: multipart/a; boundary={i}\n\n--{i}\n" for i in range(20)),
            "16 deep",
        ),
        ("email", "Content-Type: multipart/a; boundary=b\n\n" + "--b\n\n" * 1001, "1,000 parts"),
        ("latex", "a", "markdown, html, email, none"),
    ],
    ids=lambda value: value[:12],
)
def test_limits(markup, source, message):
    with pytest.raises(UsageError, match=message):
        rewritten(source, markup)


def markdown_tree(text):
    def node(token):
        own = "" if token.type in ("inline", "html_block") else token.content
        children = [node(child) for child in token.children or () if child.type != "text"]
        tags = html_tree(token.content) if token.type == "html_block" else None
        return token.type, token.attrs, token.info, token.markup, own, children, tags

    return list(map(node, MarkdownIt().enable(["table", "strikethrough"]).parse(text)))


def html_tree(text):
    def node(element):
        own = None if element.tag in ("script", "style", "pre", "code") else ""
        is_comment = not isinstance(element.tag, str)
        text = element.text if own is None or is_comment else own
        return element.tag, element.attrib, text, list(map(node, element))

    return node(html5lib.parse(text, namespaceHTMLElements=False))


def soup(*pieces):
    words = ["bad", "so bad", "It was cold. ", " ", " ", "\n", "\r\n", "é", ",", "&amp;", "&"]
    return st.lists(st.sampled_from([*words, *pieces]), max_size=30).map("".join)


MARKDOWN = soup(
    *("*", "**", "_", "~~", "`", "[", "](a)", "![", "\n\n", "\n- ", "\n> ", "\n# ", "\n1. ", "\t"),
    *(
        "\n    ",
        "\n```\n",
        "\\",
        "  \n",
        "<b>",
        "</b>",
        "<",
        "\n<p>",
        "\n|a|b|\n|-|-|\n|",
        "|",
        "-",
    ),
    *("\n\n[bad]: a\n\n", "]", "\n===\n", "**so bad**", "[so bad](a)"),
)
HTML = soup(
    *("<p>", "</p>", "<b>", "</b>", "<a href='bad'>", "</a>", "<br>", "<li>", "<", "<!-- bad -->"),
    *("<script>bad<b></script>", "<pre>bad</pre>", "<code>bad</code>", "&nbsp", "<img alt=bad>"),
)


@pytest.mark.parametrize(
    ("markup", "documents", "tree"),
    [("markdown", MARKDOWN, markdown_tree), ("html", HTML, html_tree)],
)
@given(data=st.data(), seed=st.integers(0, 99))
def test_any_rewrite_leaves_the_tree_as_it_was(markup, documents, tree, data, seed):
    source = data.draw(documents)
    assert through_a_file(source.encode(), markup, stand_in(lambda _: ())) == source.encode()
    assert tree(rewritten(source, markup, scrambling(seed))) == tree(source)


@given(
    soup("\n\n", "\n> ", "\n-- \n", "=", "\n- ", "x" * 80),
    st.sampled_from(["8bit", "quoted-printable", "base64"]),
    st.sampled_from(["utf-8", "iso-8859-1"]),
    st.sampled_from([email.policy.SMTP, email.policy.default]),
    st.integers(0, 99),
)
def test_any_rewrite_leaves_a_mail_whole(plain, transfer, charset, policy, seed):
    def tree(content):
        *_, letter, page, attached = found = parts(content)
        lines = letter.get_content().split("\n")
        quoted = [line if line.startswith((">", "--")) else "" for line in lines]
        headers = [(part.items(), len(part.defects)) for part in found]
        return headers, quoted, html_tree(page.get_content()), attached.get_content()

    source = mail(plain, transfer, charset, policy)
    assert through_a_file(source, "email", stand_in(lambda _: ())) == source
    assert tree(through_a_file(source, "email", scrambling(seed))) == tree(source)
