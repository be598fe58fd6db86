import json
import shutil

import jax
import jax.numpy as jnp
import numpy as np
import orbax.checkpoint as ocp
import pytest
from etils import epath

from stx_jax.errors import DamageError, TrainingError
from stx_jax.run import hashes
from stx_jax.run.checkpoints import Checkpoints, saved_steps
from tests.run.damage import harm, largest_file
from tests.support import contents


def state(step):
    weights = np.random.default_rng(step).normal(size=20_000).astype(np.float32)
    return {"step": jnp.int32(step), "weights": jnp.asarray(weights)}


def restore(folder):
    like = jax.tree.map(
        lambda leaf: jax.ShapeDtypeStruct(leaf.shape, leaf.dtype, sharding=leaf.sharding), state(0)
    )
    restored = Checkpoints(epath.Path(folder)).restore(like)
    np.testing.assert_array_equal(restored["weights"], state(int(restored["step"]))["weights"])
    return int(restored["step"])


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """Steps 2 and 3, with hashes and as format 1 wrote them."""
    root = tmp_path_factory.mktemp("checkpoints")
    with ocp.CheckpointManager(root / "unhashed") as manager:
        for step in (2, 3):
            manager.save(step, args=ocp.args.StandardSave(state(step)))
    for step in (1, 2, 3):
        Checkpoints(epath.Path(root / "hashed")).save(step, state(step))
    return root


@pytest.fixture
def folder(originals, tmp_path):
    return shutil.copytree(originals / "hashed", tmp_path / "checkpoints")


@pytest.fixture(params=["hashed", "unhashed"])
def either(originals, tmp_path, request):
    return shutil.copytree(originals / request.param, tmp_path / "checkpoints")


def test_the_last_two_are_kept_and_the_newest_is_restored(either):
    assert sorted(path.name for path in either.iterdir()) == ["2", "3"]
    assert restore(either) == 3


def test_zeroed_bytes_that_orbax_would_restore_are_seen(folder):
    harm(largest_file(folder / "3"), "zeroed")
    damaged = {
        path.relative_to(folder / "3"): data for path, data in contents(folder / "3").items()
    }
    assert restore(folder) == 2
    aside = folder / "3.damaged"
    assert {path.relative_to(aside): data for path, data in contents(aside).items()} == damaged


@pytest.mark.parametrize("how", ["cut", "removed"])
@pytest.mark.parametrize("name", ["data", "default/_METADATA", "default/manifest.ocdbt"])
def test_proven_damage_goes_back_one_with_or_without_hashes(either, name, how):
    harm(largest_file(either / "3") if name == "data" else either / "3" / name, how)
    assert restore(either) == 2
    assert sorted(path.name for path in either.iterdir()) == ["2", "3.damaged"]


def test_a_lost_list_of_hashes_does_not_let_damage_pass(folder):
    harm(largest_file(folder / "3"), "zeroed")
    harm(folder / "3" / "XXH128SUMS", "removed")
    assert restore(folder) == 2


def test_what_was_set_aside_outlives_later_saves_and_later_damage(folder):
    for _ in range(2):
        harm(largest_file(folder / "3"), "flipped")
        assert restore(folder) == 2
        Checkpoints(epath.Path(folder)).save(3, state(3))
    Checkpoints(epath.Path(folder)).save(4, state(4))
    assert sorted(path.name for path in folder.iterdir()) == ["3", "3.damaged", "3.damaged-2", "4"]


def test_with_none_whole_the_files_are_named_and_stay(folder):
    files = [largest_file(folder / step) for step in "23"]
    for file in files:
        harm(file, "zeroed")
    before = contents(folder)
    with pytest.raises(DamageError) as refusal:
        restore(folder)
    assert all(str(file) in str(refusal.value) for file in files)
    assert contents(folder) == before


@pytest.mark.parametrize(
    "fault",
    [MemoryError(), ValueError("UNAVAILABLE: reset by peer"), json.JSONDecodeError("", "", 0)],
)
def test_a_passing_fault_of_a_restore_costs_nothing(either, monkeypatch, fault):
    before, real = contents(either), ocp.Checkpointer.restore

    def flaky(self, path, **options):
        if "3" in path.parts:
            raise fault
        return real(self, path, **options)

    monkeypatch.setattr(ocp.Checkpointer, "restore", flaky)
    with pytest.raises(TrainingError, match="untouched"):
        restore(either)
    assert contents(either) == before


def test_a_file_that_cannot_be_read_just_now_is_no_damage(folder, monkeypatch):
    def stale(*_):
        raise OSError(116, "Stale file handle")

    monkeypatch.setattr(hashes.HashedFolder, "_hash", stale)
    with pytest.raises(TrainingError, match="Stale file handle"):
        restore(folder)
    assert saved_steps(epath.Path(folder)) == [3, 2]


def test_a_save_that_was_killed_is_passed_over_and_cleared(folder):
    (folder / "3").rename(folder / "3.tmp")
    (folder / "4.orbax-checkpoint-tmp").mkdir()
    assert restore(folder) == 2
    Checkpoints(epath.Path(folder)).save(3, state(3))
    assert sorted(path.name for path in folder.iterdir()) == ["2", "3"]
    assert restore(folder) == 3


def test_without_renames_a_mark_hides_an_unfinished_save(folder, monkeypatch):
    """As in a bucket."""
    monkeypatch.setattr("stx_jax.run.checkpoints.storage", type("", (), {"is_local": lambda _: 0}))
    (folder / "3.tmp").touch()
    assert restore(folder) == 2
    for step in (3, 4):
        Checkpoints(epath.Path(folder)).save(step, state(step))
    assert sorted(path.name for path in folder.iterdir()) == ["3", "4"]
    assert restore(folder) == 4
