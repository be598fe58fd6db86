import argparse

import pytest

from stx_jax.corpora.layouts import write_folder
from stx_jax.corpora.toy import toy_corpus
from stx_jax.evaluation.scoring import Scorer


@pytest.fixture(scope="session")
def judge_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("judge-cache")


@pytest.fixture(autouse=True)
def separate_cache(judge_cache, monkeypatch):
    monkeypatch.setenv("STX_CACHE", str(judge_cache))


@pytest.fixture(scope="session")
def reviews():
    return toy_corpus(600)


@pytest.fixture
def scorer(reviews):
    return Scorer(reviews)


@pytest.fixture
def right(reviews):
    """The outputs of a system that is always right."""
    return {direction: [[x] for x in sets[0]] for direction, sets in reviews.references.items()}


@pytest.fixture(scope="session")
def review_folder(reviews, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reviews")
    write_folder(reviews, folder)
    return folder


@pytest.fixture(scope="session")
def outside_folders(tmp_path_factory):
    """A classifier that always says POSITIVE, and a random language model and embedder."""
    from tests.backbones.tiny import save_tiny

    root, words = tmp_path_factory.mktemp("outside"), ["the", "soup", "was", "."]
    labels = {0: "POSITIVE", 1: "NEGATIVE"}
    classifier = save_tiny(root / "a", "BertForSequenceClassification", words, id2label=labels)
    classifier.classifier.bias.data[0] = 100
    classifier.save_pretrained(root / "a")
    save_tiny(root / "b", "GPT2LMHeadModel", words)
    save_tiny(root / "c", "BertModel", words)
    return [str(root / name) for name in "abc"]


@pytest.fixture
def command(capsys):
    """Runs a command's module and gives what it printed."""

    def run(module, *arguments):
        parser = argparse.ArgumentParser()
        module.add_arguments(parser)
        module.run(parser.parse_args(list(map(str, arguments))))
        return capsys.readouterr().out

    return run


@pytest.fixture
def page(browser):
    """A page that fails its test on any error, dialog or use of the network."""
    context = browser.new_context(offline=True)
    page, faults = context.new_page(), []
    page.set_default_timeout(120_000)
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith("http") and faults.append(request))
    yield page
    context.close()
    assert not faults
