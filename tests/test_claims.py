"""The verdicts of docs/research/reproduction.md follow the figures."""

import pytest

import claims
from ablation_rows import PAPERS_ROWS

SCORES = {"accuracy": 85.0, "self_bleu": 50.0, "content": 95.0, "joint": 40.0, "diversity_4": 57.0}


def verdict_on(claim, row="", changed=(), **raw):
    """Every ablation scores alike, but for `row` and for the seeds' `joint` of 38, 40 and 42."""
    ablated = {each.key: {"raw": dict(SCORES)} for each in PAPERS_ROWS}
    for seed, joint in ((1, 38.0), (2, 42.0)):
        ablated[f"onetomany: default, seed {seed}"]["raw"]["joint"] = joint
    if row:
        ablated[f"onetomany: {row}"]["raw"].update(changed)
    run = {
        "raw": SCORES | {"self_bleu_all": 50.0} | raw,
        "like": {"with_example": 90.0, "at_random": 5.0},
        "validation": [{"step": 1, "on_style": 90.0, "content_kept": 90.0}],
    }
    found = claims.lin({"onetomany default": run}, ablated)
    (verdict,) = (each.verdict for each in found if claim in each.claim)
    return verdict


@pytest.mark.parametrize(
    ("raw", "verdict"),
    [
        ({}, claims.REPRODUCED),
        ({"diversity_4": 55.0}, claims.NOT_REPRODUCED),
        ({"diversity_4": 90.0, "self_bleu_all": 1.0}, claims.NOT_REPRODUCED),
    ],
)
def test_diversity_counts_near_the_papers_figure_and_with_the_content_kept(raw, verdict):
    assert verdict_on("Diversity-4 / 3 / 2", **raw) == verdict


@pytest.mark.parametrize(
    ("joint", "verdict"),
    [(33.0, claims.REPRODUCED), (35.0, claims.NOT_TESTABLE), (47.0, claims.NOT_REPRODUCED)],
)
def test_an_ablation_counts_only_beyond_the_spread_of_the_seeds(joint, verdict):
    found = verdict_on("Sharing the decoder", "Table 5: shared decoder", {"joint": joint})
    assert found.startswith(verdict)
