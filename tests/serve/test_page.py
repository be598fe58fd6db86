import dataclasses
from collections import Counter

import pytest

from stx_jax.corpora.pairs import read_pairs

pytestmark = pytest.mark.slow
BAD = "The soup was terrible."


@pytest.fixture
def visit(browser):
    """A phone's page that fails its test on any error, dialog or request to another address."""
    context, faults = browser.new_context(viewport={"width": 320, "height": 640}), []

    def go(client):
        page, address = context.new_page(), str(client.base_url)
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: address in request.url or faults.append(request))
        page.goto(address)
        return page

    yield go
    context.close()
    assert not faults


def tab_to(page, label):
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.locator(":focus").all_inner_texts()[:1] == [label]:
            return
    pytest.fail(f"Tab never reaches {label}")


def test_rewrite_correct_and_download_by_keyboard(serve, cold, visit):
    page, source = visit(serve(cold())), f"😀 <img> {BAD}"
    page.locator("#text:focus").wait_for()
    page.keyboard.insert_text(f"{source}\n{BAD}")
    page.keyboard.press("Control+Enter")
    page.locator(".result").first.wait_for()
    results = cold().transfer([source, BAD], "positive", n=3)
    rewrites = [rewrite for result in results for rewrite in result.rewrites]
    added = [edit.replacement for rewrite in rewrites for edit in rewrite.edits if edit.replacement]
    assert page.locator("ins").all_text_contents() == added
    assert page.locator("del").first.inner_text() == "terrible"
    assert page.locator(".source").first.inner_text() == source and not page.locator("img").count()

    tab_to(page, "Accept")
    page.keyboard.press("Enter")
    page.locator(".result").last.get_by_text("Correct").first.press("Enter")
    page.keyboard.press("Control+a")
    page.keyboard.type('=The soup, "superb".\n')
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    page.reload()
    page.locator("#text:focus").wait_for()
    tab_to(page, "Download 2 pairs (negative, positive)")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert read_pairs(download.value.path(), "utf-8", Counter()) == {
        "negative": [source, BAD],
        "positive": [rewrites[0].text, '=The soup, "superb".'],
    }
    assert "'=The soup" in download.value.path().read_text("utf-8")


def test_the_key_strength_confidence_flags_and_errors(serve, cold, visit, monkeypatch):
    model, asked = cold(), []
    transfer = model.transfer

    def doubting(texts, **options):
        asked.append(options["strength"])
        (result,) = transfer(texts, **options)
        best = dataclasses.replace(result.rewrites[0], confidence=0.42, flags=("half done",))
        return [dataclasses.replace(result, rewrites=(best,))]

    monkeypatch.setattr(model, "transfer", doubting)
    page = visit(serve(model, key="sesame", texts=1))
    page.get_by_label("Key").fill("sesame")
    page.keyboard.press("Enter")
    page.get_by_label("Text").fill(f"{BAD}\n{BAD}")
    page.get_by_role("button", name="Rewrite").click()
    page.get_by_role("alert").get_by_text("the limit is 1").wait_for()
    page.get_by_label("Text").fill(BAD)
    page.get_by_role("slider").press("End")
    page.get_by_role("button", name="Rewrite").click()
    assert "confidence 42%" in page.locator(".scores").inner_text()
    assert (page.locator(".flag").inner_text(), asked) == ("half done", [1])
