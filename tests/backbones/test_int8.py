"""The 8-bit networks against the reference, and their cache."""

import numpy as np
import pytest

from stx_jax import storage
from stx_jax.backbones.base import Base
from stx_jax.backbones.encoder import Encoder, quick_encoder
from stx_jax.backbones.engine import Engine, Plan, Task
from stx_jax.backbones.hub import Pretrained
from stx_jax.backbones.int8 import graph, kept
from stx_jax.backbones.loading import Unread
from stx_jax.decoding.drafted import Search
from stx_jax.errors import UsageError
from tests.backbones.test_engine import packed_logits
from tests.bases import save_random_bert, write_base

pytestmark = pytest.mark.usefixtures("eight_bits")
SEQUENCES = [[2, 6, 7, 3], [2, 8, 3], [2, 9, 6, 3]]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("STX_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def bert(tmp_path):
    return Pretrained(str(save_random_bert(tmp_path, list("abcdefgh"))))


def searched(base, kind, numbers):
    drafts = base.encode([f"The soup {'was very ' * n}bad." for n in numbers])
    preamble = (5, 6, 7) * (kind == "llama")
    tasks = [
        Task(base.as_source(ids), Search(base.prompt, (*ids, base.end), 14, (4, 4)), 0, preamble)
        for ids in drafts
    ]
    Engine(base.config, Unread(base.files), Plan(((3, 4), (1, 9)), 3)).generate(tasks)
    return tasks


@pytest.mark.parametrize("kind", ["bart", "llama"])
def test_the_tree_is_near_the_reference_and_the_same_in_any_company(kind, tmp_path):
    base = Base(Pretrained(write_base(tmp_path / "base", kind, layers=2)))
    tasks = searched(base, kind, range(6))
    asked = [max(task.search.choices, key=lambda p: (len(p), p)) for task in tasks]
    sources = [task.preamble + task.source for task in tasks]
    errors = []
    for task, prefix, logits in zip(
        tasks, asked, packed_logits(base, base.weights(), sources, asked), strict=True
    ):
        for end, wanted in enumerate(logits - np.logaddexp.reduce(logits, 1)[:, None], 1):
            errors += [abs(score - wanted[t]) for t, score in task.search.choices[prefix[:end]]]
    assert 1e-5 < np.mean(errors) < 0.05 and max(errors) < 0.4

    alone, together = searched(base, kind, [2])[0].search.choices, tasks[2].search.choices
    shared = alone.keys() & together.keys()
    assert len(shared) > 20 and all(alone[prefix] == together[prefix] for prefix in shared)


@pytest.mark.parametrize("is_signed", [True, False])
def test_an_encoder_is_near_the_reference(bert, is_signed, monkeypatch):
    if is_signed and not graph._sums_in_32_bits():
        pytest.skip("this processor multiplies only unsigned weights exactly")
    monkeypatch.setattr(graph, "_sums_in_32_bits", lambda: is_signed)
    ours, reference = quick_encoder(bert), Encoder(bert)
    for depth in 1, None:
        states, wanted = (each.states(SEQUENCES, depth) for each in (ours, reference))
        assert 0 < np.abs(states - wanted).max() < 0.1
    assert np.array_equal(ours.states(SEQUENCES[:1]), states[:4])
    tokens = np.concatenate(SEQUENCES)
    found = [each.surprisal(wanted, tokens) for each in (ours, reference)]
    np.testing.assert_allclose(*found, rtol=0.02, atol=0.1)


def test_a_second_start_reads_no_weights_and_a_damaged_copy_is_made_again(bert, monkeypatch):
    first = quick_encoder(bert).states(SEQUENCES)
    with monkeypatch.context() as patch:
        patch.setattr(Unread, "load", None)
        assert np.array_equal(quick_encoder(bert).states(SEQUENCES), first)
    (file,) = storage.cache_directory("int8").glob("*/encoder_0.onnx")
    file.write_bytes(file.read_bytes()[:100])
    assert np.array_equal(quick_encoder(bert).states(SEQUENCES), first)


def test_it_works_with_no_cache(bert, tmp_path):
    (tmp_path / "cache").write_text("a file, where a folder is wanted")
    assert quick_encoder(bert).states(SEQUENCES).shape[0] == 11


def test_the_cache_keeps_only_the_latest():
    for number in range(kept._MOST_KEPT + 3):
        found = kept.kept(str(number), lambda n=number: iter([("host", {"n": np.array([n])})]))
        assert found.host["n"] == number
    assert len(list(storage.cache_directory("int8").iterdir())) == kept._MOST_KEPT


def test_an_unknown_engine_is_refused(bert, monkeypatch):
    monkeypatch.setenv("STX_ENGINE", "fast")
    with pytest.raises(UsageError, match="STX_ENGINE must be auto or jax"):
        quick_encoder(bert)
