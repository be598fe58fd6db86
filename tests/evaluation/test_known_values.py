"""The protocol on real data. The first run trains the Yelp judges, which takes about a minute."""

import numpy as np
import pytest

from stx_jax.corpora.layouts import read_folder
from stx_jax.evaluation import ratings, systems
from stx_jax.evaluation.outside import OutsideJudges

KNOWN = {  # accuracy, BLEU and self-BLEU
    "copy": (3.0, 31.4, 100.0),
    "human": (72.8, 100.0, 31.9),
    "cross_alignment": (74.0, 9.1, 20.7),
    "multi_decoder": (47.4, 14.5, 40.1),
    "back_translation": (94.8, 2.5, 2.8),
    "style_embedding": (8.3, 21.1, 67.4),
    "delete_retrieve": (87.3, 16.0, 36.7),
    "unsupervised_mt": (95.3, 22.8, 46.4),
    "style_transformer_multi": (83.4, 28.3, 63.1),
    "dual_rl": (86.8, 27.9, 59.0),
    "tsst": (91.5, 27.9, 59.2),
    "dirr": (92.5, 29.7, 61.4),
}


@pytest.fixture(autouse=True)
def own_cache():
    """These judges are too slow to train on every run, so they stay in the usual cache."""


@pytest.mark.slow
def test_published_systems(shared_yelp):
    names = [*list(KNOWN)[2:], "retrieve_only"]
    patterns = {name: f"{shared_yelp}/published/{name}.{{style}}.txt" for name in names}
    scores = systems.score(shared_yelp, patterns)["systems"]
    for name, (accuracy, *bleus) in KNOWN.items():
        assert scores[name]["accuracy"] == pytest.approx(accuracy, abs=2), name
        assert [scores[name]["bleu"], scores[name]["self_bleu"]] == pytest.approx(bleus, abs=0.1)
    strong = [scores[name]["joint"] for name in list(KNOWN)[6:]]
    assert max(scores["copy"]["joint"], scores["retrieve_only"]["joint"]) < min(strong)


@pytest.mark.slow
def test_scores_follow_human_ratings(shared_yelp):
    rated = ratings.read_ratings(shared_yelp / "human_ratings.tsv")
    rho = ratings.correlations(read_folder(shared_yelp), rated)
    assert rho["style_probability"]["style"] == pytest.approx(0.44, abs=0.03)
    assert rho["content"]["content"] == pytest.approx(0.46, abs=0.03)
    assert rho["chrf"]["content"] == pytest.approx(0.50, abs=0.03)
    assert rho["style_and_chrf"]["lowest"] == pytest.approx(0.34, abs=0.03)
    assert rho["chrf"]["lowest"] == pytest.approx(0.14, abs=0.03)


@pytest.mark.slow
def test_the_outside_judges(shared_yelp):
    corpus, judges = read_folder(shared_yelp), OutsideJudges()
    lines = [line for source, _ in corpus.directions for line in corpus.test[source]]
    targets = [target for source, target in corpus.directions for _ in corpus.test[source]]
    styles = judges.styles_of(lines, corpus.styles, corpus.form)
    assert 100 * np.mean(np.equal(styles, targets)) == pytest.approx(7.3, abs=0.2)
    nats, tokens = judges.surprisal(lines, corpus.form).sum(axis=0)
    assert np.exp(nats / tokens) == pytest.approx(107, abs=1)
