"""The page in headless Chromium, as a user works in it."""

import csv
import threading
from collections import Counter

import pytest

from stx_jax.corpora.pairs import read_pairs
from stx_jax.serve.catalogue import Offer
from tests.serve.scripted import STYLES, scripted_model

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

COOL = "The new design is cool."
FIVE = [
    "I saw that u called.",
    COOL,
    "The demo was meh.",
    "We are gonna ship it soon.",
    "The notes are attached.",
]
PHONE = {"width": 320, "height": 640}


@pytest.fixture(scope="module")
def context(browser):
    context = browser.new_context(has_touch=True, permissions=["clipboard-read", "clipboard-write"])
    yield context
    context.close()


@pytest.fixture
def visit(context, served):
    """Opens a tab that fails its test on any error, dialog or request to another address."""
    faults = []

    def go(client=served):
        page, address = context.new_page(), str(client.base_url)
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: address in request.url or faults.append(request))
        page.goto(address)
        return page

    yield go
    for page in context.pages:
        page.evaluate("localStorage.clear()")
        page.close()
    assert not faults


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def rewrite(page, text):
    page.get_by_label("Your text").fill(text)
    button(page, "Rewrite").click()
    expect(page.locator("#ask [role=status]")).to_contain_text("Changed")


def sentence(page, at=0):
    return page.locator(".sentence").nth(at)


def correct(page, at, text):
    sentence(page, at).click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(text)
    page.keyboard.press("Enter")


def accept(page, text):
    version = page.locator("#versions li").filter(has=button(page, text))
    button(version, "Accept").click()
    expect(button(version, "Accepted")).to_be_visible()


def view(page, name):
    page.get_by_role("link", name=name).click()


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    return download.value.path()


def downloaded_pairs(page):
    view(page, "Saved pairs")
    pairs = read_pairs(downloaded(page, "Download"), "utf-8", skipped := Counter(), STYLES)
    assert not skipped
    return list(zip(pairs["casual"], pairs["formal"], strict=True))


def drop(page, name, text):
    make = "([n, t]) => { const d = new DataTransfer(); d.items.add(new File([t], n)); return d }"
    page.dispatch_event("body", "drop", {"dataTransfer": page.evaluate_handle(make, [name, text])})


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")


def assert_accessible(page):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    found = axe.run(page).response["violations"]
    assert not [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] != "minor"]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_three_accepted_rewrites_and_a_correction_are_four_pairs(visit):
    rewrite(page := visit(), COOL)
    correct(page, 0, "The design is admirable.")
    texts = ["The design is admirable."]
    texts += [COOL.replace("cool", word) for word in ("good", "very good", "excellent")]
    for text in texts:
        accept(page, text)
    assert downloaded_pairs(page) == [(COOL, text) for text in texts]


def test_work_outlives_the_tab_and_pairs_can_be_edited_and_removed(visit):
    rewrite(page := visit(), " ".join(FIVE[:2]))
    for at, text in enumerate(["I saw your call.", "It looks fine."]):
        correct(page, at, text)
        accept(page, text)
    page.close()
    expect((page := visit()).locator("#output")).to_have_text("I saw your call. It looks fine.")
    view(page, "Saved pairs")
    page.get_by_label("Rewrite", exact=True).first.fill('=It is "fine", truly.')
    for name in ("Remove", "Undo the removal", "Remove"):
        button(page, name).last.click()
    page.reload()
    assert downloaded_pairs(page) == [(COOL, '=It is "fine", truly.')]
    assert "\"'=It is" in downloaded(page, "Download 1 pair").read_text("utf-8")


def test_a_selection_and_the_copy_button_give_clean_text(visit):
    text = "Dear Ann,\n\n😀 thx for the <img src=x onerror=alert(1)> notes. The demo was meh."
    rewrite(page := visit(), text)
    clean = text.replace("thx", "thanks").replace("meh", "middling")
    page.locator("#output").select_text()
    page.keyboard.press("Control+c")
    assert clipboard(page) == clean and not page.locator("img").count()
    page.evaluate("navigator.clipboard.writeText('')")
    button(page, "Copy").click()
    expect(page.locator("#copied")).to_have_text("Copied.")
    assert clipboard(page) == clean


def test_gentle_and_strong_stand_side_by_side(visit):
    (page := visit()).get_by_role("slider").press("ArrowRight")
    rewrite(page, COOL)
    page.get_by_role("slider").press("End")
    steps = page.locator(".step p")
    expect(steps).to_have_text(["The new design is good.", "The new design is excellent."])
    gentle, strong = (step.bounding_box() for step in steps.all())
    assert gentle["y"] == strong["y"] and gentle["x"] + gentle["width"] < strong["x"]
    expect(sentence(page)).to_contain_text("excellent")
    button(page, "Use this: Gentle").click()
    expect(sentence(page)).to_have_text("The new design is good.")
    expect(page.get_by_role("slider")).to_have_value("1")


def test_one_sentence_of_five_is_corrected_and_undone_by_keyboard(visit):
    page = visit()
    page.keyboard.insert_text(" ".join(FIVE))
    page.keyboard.press("Control+Enter")
    expect(page.locator("#ask [role=status]")).to_have_text("Changed 4 of 5 sentences.")
    before, current = (
        page.locator(".sentence").all_inner_texts(),
        page.locator("#versions li").first,
    )
    for key in ("Tab", "Tab", "ArrowRight"):
        page.keyboard.press(key)
    expect(current).to_contain_text("92% sure")
    page.keyboard.press("ArrowRight")
    expect(current).to_contain_text("31% sure")
    for key in ("Enter", "Control+a", *"Fair.", "Enter"):
        page.keyboard.press(key)
    after = [*before[:2], "Fair.", *before[3:]]
    for key, texts in ("Shift", after), ("Control+z", before), ("Control+Shift+z", after):
        page.keyboard.press(key)
        expect(page.locator(".sentence")).to_have_text(texts)
    for _ in range(10):
        page.keyboard.press("Tab")
        if page.locator(":focus").inner_text() == "Accept":
            break
    page.keyboard.press("Enter")
    assert downloaded_pairs(page) == [(FIVE[2], "Fair.")]


def test_doubts_are_marked_on_their_words(visit):
    rewrite(page := visit(), "The demo was meh. Please send it asap. I owe u 40 dollars now.")
    expect(page.locator("#output mark").first).to_have_text("middling")
    for reason in (
        "This may read awkwardly.",
        "Left as it was, because the rewrite added “Friday”",
    ):
        button(page, "2 to check").click()
        expect(page.locator("#versions")).to_contain_text(reason)
    correct(page, 2, "I owe you 50 dollars now.")
    expect(sentence(page, 2).locator("mark")).to_contain_text(["50"])
    expect(page.locator("#original mark")).to_contain_text(["40"])
    expect(page.locator("#versions")).to_contain_text("The original says “40")


def test_a_sentence_already_in_the_style_makes_no_false_pair(visit):
    (page := visit()).get_by_label("From").select_option("casual")
    rewrite(page, f"{COOL} The notes are attached.")
    for at, text in enumerate(["It looks fine.", "Please find the notes attached."]):
        correct(page, at, text)
        accept(page, text)
    expect(page.locator("#inspector")).to_contain_text("both sides are formal")
    assert downloaded_pairs(page) == [(COOL, "It looks fine.")]


def test_changing_the_text_gives_a_fresh_state_and_keeps_other_corrections(visit):
    rewrite(page := visit(), " ".join(FIVE[:2]))
    correct(page, 0, "I saw your call.")
    accept(page, "I saw your call.")
    correct(page, 0, "I noticed your call.")
    expect(button(page, "Accepted")).to_have_count(0)
    sentence(page, 1).click()
    accept(page, "The new design is good.")
    page.get_by_label("Your text").fill(f"{FIVE[0]} The old design is cool.")
    expect(page.locator("#stale")).to_be_visible()
    expect(button(page, "Accepted")).to_have_count(0)
    button(page, "Rewrite").click()
    expect(page.locator("#output")).to_have_text("I noticed your call. The old design is good.")
    sentence(page, 1).click()
    expect(button(page, "Accept")).to_have_count(3)


def test_the_same_style_on_both_sides_can_be_accepted(visit):
    (page := visit()).get_by_label("From").select_option("formal")
    rewrite(page, "You are welcome to join.")
    sentence(page).click()
    accept(page, "You are most welcome to join.")
    view(page, "Saved pairs 1")
    expect(page.locator("#pairs")).to_contain_text("Left out of the file: both sides are formal")
    page.get_by_label("Style of the original").select_option("casual")
    assert downloaded_pairs(page) == [("You are welcome to join.", "You are most welcome to join.")]


def test_a_wrong_key_warming_up_and_a_proxy_are_told_beside_the_button(
    visit, serve, scripted, tmp_path
):
    warm, civil = threading.Event(), scripted_model(tmp_path / "civil", ("toxic", "neutral"))
    offers = {
        "tone": Offer(lambda: warm.wait(30) and scripted, STYLES, download_bytes=889_000_000),
        "civil": Offer(lambda: civil, ("toxic", "neutral")),
    }
    page = visit(serve(offers, key="sésame"))
    form = page.locator("form", has=button(page, "Rewrite"))
    expect(form.get_by_role("alert")).to_contain_text("needs a key")
    form.get_by_label("Key").fill("wrong")
    page.keyboard.press("Enter")
    expect(form.get_by_role("alert")).to_have_text("That key is wrong. Enter it again.")
    form.get_by_label("Key").fill("sésame")
    button(form, "Unlock").click()
    page.get_by_label("Your text").fill(COOL)
    button(page, "Rewrite").click()
    expect(form.get_by_role("status")).to_contain_text("warming up. Its first use downloads 889 MB")
    warm.set()
    expect(sentence(page)).to_have_text("The new design is good.")

    page.route("**/v1/**", lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>"))
    button(page, "Rewrite").click()
    expect(form.get_by_role("alert")).to_contain_text("(502), which may be restarting. Try again")
    page.unroute("**/v1/**")
    with page.expect_response("**/sentences?model=civil") as answer:
        page.get_by_label("Model").select_option("civil")
    assert answer.value.ok and page.locator("#to option").all_inner_texts() == ["toxic", "neutral"]


def test_the_first_of_ten_sentences_shows_before_the_last_is_done(visit, scripted, monkeypatch):
    go, generate = threading.Event(), scripted._rewriter.generate

    def held(requests):
        if any("10" in request.text for request in requests):
            go.wait(60)
        return generate(requests)

    monkeypatch.setattr(scripted._rewriter, "generate", held)
    page = visit()
    page.get_by_label("Your text").fill(" ".join(f"Part {n} is cool." for n in range(1, 11)))
    button(page, "Rewrite").click()
    expect(page.locator("#ask [role=status]")).to_have_text("Rewriting sentence 10 of 10…")
    assert sentence(page).inner_text() == "Part 1 is good."
    assert page.locator(".pending").all_inner_texts() == ["Part 10 is cool."]
    sentence(page).click()
    page.keyboard.press("Control+a")
    page.keyboard.type("Part 1 ")
    go.set()
    expect(sentence(page, 9)).to_have_text("Part 10 is good.")
    page.keyboard.type("works.")  # an arriving result does not disturb an edit
    expect(sentence(page)).to_have_text("Part 1 works.")


def test_no_correction_is_lost_to_a_long_paste_a_lost_service_or_full_storage(visit):
    rewrite(page := visit(), COOL)
    correct(page, 0, "It looks fine.")
    alert = page.locator("#ask [role=alert]")
    page.get_by_label("Your text").fill("a" * 20_001)
    button(page, "Rewrite").click()
    expect(alert).to_contain_text("20,001 characters, and the limit is 20,000")

    page.route("**/v1/sentences*", lambda route: route.abort("connectionreset"))
    page.get_by_label("Your text").fill(f"{COOL} {FIVE[0]}")
    button(page, "Rewrite").click()
    expect(alert).to_contain_text("The service does not answer")
    page.unroute("**/v1/sentences*")
    button(page, "Rewrite").click()
    expect(page.locator("#output")).to_have_text("It looks fine. I saw that you called.")

    page.evaluate("""() => {
        for (let size = 1 << 22, n = 0; size; n++)
            try { localStorage.setItem(`x${n}`, "x".repeat(size)) } catch { size >>= 1 }
    }""")
    sentence(page).click()
    accept(page, "It looks fine.")
    expect(page.locator("#storage")).to_contain_text("storage is full")
    assert downloaded_pairs(page) == [(COOL, "It looks fine.")]
    page.evaluate("localStorage.removeItem('x0')")
    page.get_by_label("Rewrite", exact=True).fill("It looks right.")
    expect(page.locator("#storage")).to_be_empty()
    page.reload()
    assert downloaded_pairs(page) == [(COOL, "It looks right.")]


def test_a_table_is_worked_through_least_sure_first_and_downloaded(visit):
    rows = [("-1", COOL), ("=2+2", "The demo was meh."), ("3", ""), ("4", "@ann I miss u <b>too")]
    drop(page := visit(), "replies.csv", "id,text\n" + "".join(f"{a},{b}\n" for a, b in rows))
    button(page, "Rewrite the rows").click()
    numbers, alert = page.locator("#rows .number"), page.locator("#table-notice [role=alert]")
    expect(numbers).to_have_text(["Row 2", "Row 1", "Row 4"])
    page.get_by_label("Rewrite of row 2").fill("+The demo was fair.")
    page.keyboard.press("Enter")
    expect(numbers).to_have_text(["Row 1", "Row 4", "Row 2"])
    expect(page.get_by_label("Rewrite of row 1")).to_be_focused()
    drop(page, "big.csv", "text\n" + "a" * 1_000_000)
    expect(alert).to_contain_text("big.csv has 1,000,005 bytes, and the limit is 1,000,000")
    page.get_by_label("Drop a table").set_input_files(
        {"name": "a.xlsx", "mimeType": "application/zip", "buffer": b"PK"}
    )
    expect(alert).to_contain_text("a.xlsx is a spreadsheet")
    page.reload()
    with downloaded(page, "Download the table").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [
            ["id", "text", "rewrite", "confidence", "doubts", "checked"],
            ["-1", COOL, "The new design is good.", "0.92", "", ""],
            ["'=2+2", "The demo was meh.", "'+The demo was fair.", "", "", "yes"],
            ["3", "", "", "", "", ""],
            ["4", "'@ann I miss u <b>too", "'@ann I miss you <b>too", "0.92", "", ""],
        ]
    assert downloaded_pairs(page) == [("The demo was meh.", "+The demo was fair.")]


def test_axe_finds_nothing_serious_on_a_desktop_or_a_dark_phone(visit):
    rewrite(page := visit(), " ".join(FIVE))
    page.get_by_role("slider").press("End")
    sentence(page, 1).click()
    accept(page, "The new design is good.")
    sentence(page, 2).click()
    assert_accessible(page)
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    for editable in (0, 1):  # the first tap brings up no keyboard
        sentence(page).tap()
        expect(page.locator("#inspector-title")).to_have_text("Sentence 1 of 5")
        expect(page.locator("#output [contenteditable]")).to_have_count(editable)
    assert_accessible(page)
    drop(page, "replies.csv", "\n".join(["text", *FIVE]))
    button(page, "Rewrite the rows").click()
    expect(page.locator("#rows li")).to_have_count(5)
    assert_accessible(page)
    view(page, "Saved pairs")
    expect(page.locator("#pairs li")).to_be_visible()
    assert_accessible(page)
