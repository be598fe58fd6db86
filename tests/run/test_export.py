import io
import json
import shutil
import subprocess
import sys
import tarfile

import pytest

from stx_jax.api.sharing import export
from stx_jax.cli.main import main
from stx_jax.errors import DamageError, UsageError
from stx_jax.run.export import write_export
from stx_jax.run.hashes import SUMS
from stx_jax.run.model import load_model
from stx_jax.run.model_folder import find_model, hashed, save_files
from tests.run.damage import harm, released_run
from tests.support import ROOT, assert_refused, call, contents, no_file_past

FILES = ["model.json", "tables.npz", "tokenizer.model", "weights.npz"]


@pytest.fixture
def run(tmp_path):
    return released_run(tmp_path)


@pytest.mark.parametrize("how", ["cut", "zeroed", "emptied", "removed"])
@pytest.mark.parametrize("name", FILES)
def test_damage_to_a_model_without_hashes_is_named(run, name, how, capsys):
    harm(run / "model" / name, how)
    assert_refused(call(main, ["transfer", run, "--to=positive"], capsys, b"bad\n"), name)


def test_an_export_gains_hashes_and_cannot_do_without_them(run, tmp_path):
    export(run, tmp_path / "out")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["README.md", SUMS, *FILES]
    harm(tmp_path / "out" / SUMS, "removed")
    with pytest.raises(DamageError, match=f"{SUMS} is missing"):
        load_model(tmp_path / "out")
    with pytest.raises(DamageError, match=f"{SUMS} is missing"):
        save_files(find_model(tmp_path / "out"), {"more.bin": b"more"})


def test_a_file_added_to_format_1_changes_no_other_and_is_guarded(run):
    before = contents(run)
    save_files(find_model(run), {"critic/head.bin": b"head"})
    assert before.items() <= contents(run).items()
    assert load_model(run)[1].step == 300
    harm(run / "model" / SUMS, "removed")
    with pytest.raises(DamageError, match=SUMS):
        hashed(find_model(run)).read("critic/head.bin")


@pytest.mark.parametrize("name", ["out", "out.tgz", "out.tar.gz", "out.tar", "OUT.ZIP"])
def test_an_export_holds_all_of_the_folder_and_no_path_of_the_data(run, tmp_path, name):
    description = json.loads((run / "model" / "model.json").read_text())
    description["config"]["data"]["path"] = "/home/someone/private"
    (run / "model" / "model.json").write_text(json.dumps(description))
    save_files(find_model(run), {"critic/head.bin": b"head"})
    export(run, tmp_path / name)
    assert (tmp_path / name).is_file() == ("." in name)
    assert load_model(tmp_path / name)[0].styles == ("negative", "positive")
    assert hashed(find_model(tmp_path / name)).read("critic/head.bin") == b"head"
    assert b"someone" not in hashed(find_model(tmp_path / name)).read("model.json")


@pytest.mark.parametrize("kind", ["gztar", "zip"])
@pytest.mark.parametrize("packed", ["run", "run/model"])
def test_an_archive_made_by_hand_loads_and_cannot_be_added_to(run, tmp_path, kind, packed):
    archive = shutil.make_archive(tmp_path / "mine", kind, tmp_path / packed)
    assert load_model(archive)[1].step == 300
    with pytest.raises(UsageError, match="Unpack it"):
        save_files(find_model(archive), {"more.bin": b"more"})


@pytest.mark.parametrize("how", ["cut", "zeroed", "emptied"])
@pytest.mark.parametrize("name", ["out.tgz", "out.tar", "out.zip"])
def test_a_damaged_archive_is_named(run, tmp_path, name, how):
    export(run, tmp_path / name)
    harm(tmp_path / name, how)
    with pytest.raises(DamageError, match=name):
        load_model(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "size", "cause"), [("../out", 1, "points outside"), ("big", 10**7, "far more")]
)
def test_an_archive_that_is_no_model_is_not_unpacked(tmp_path, name, size, cause):
    member = tarfile.TarInfo(name)
    member.size = size
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as tar:
        tar.addfile(member, io.BytesIO(bytes(size)))
    with pytest.raises(UsageError, match=cause):
        load_model(tmp_path / "a.tgz")


@pytest.mark.parametrize("name", ["new", "empty", "new.tgz"])
def test_an_export_that_fills_the_disk_leaves_nothing_in_the_way(run, tmp_path, name, capsys):
    (tmp_path / "empty").mkdir()
    before = set(tmp_path.rglob("*"))
    with no_file_past(40_000):
        ran = call(main, ["export", run, tmp_path / name], capsys)
    assert_refused(ran, "too large", name)
    assert set(tmp_path.rglob("*")) == before
    assert call(main, ["export", run, tmp_path / name], capsys).status == 0
    assert_refused(call(main, ["export", run, tmp_path / name], capsys), "already exists")


# For each step on the disk in turn, a child exports into a folder of its own and dies before it.
KILLED = """
import itertools, os, pathlib, sys
from stx_jax.run.export import write_export

root, name = pathlib.Path(sys.argv[1]), sys.argv[2]
for step in itertools.count():
    (root / str(step) / "empty").mkdir(parents=True)
    if not os.fork():
        left = itertools.count(step, -1)
        changes = ("os.mkdir", "os.rename", "os.remove", "os.rmdir")
        sys.addaudithook(lambda event, _: event in changes and not next(left) and os._exit(9))
        write_export(root / str(step) / name, {"a": b"old", "critic/b": b"old", "c": b"old"})
        os._exit(0)
    if os.waitstatus_to_exitcode(os.wait()[1]) != 9:
        break
"""


def killed_exports(folder, name):
    subprocess.run([sys.executable, "-c", KILLED, folder, name], check=True, cwd=ROOT)
    return sorted(folder.iterdir(), key=lambda place: int(place.name))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["new", "empty", "new.tgz"])
def test_an_export_killed_at_any_step_is_whole_or_makes_way(tmp_path, name):
    *killed, whole = killed_exports(tmp_path / "killed", name)
    write_export(tmp_path / "fresh" / name, {"a": b"new"})

    def held(place):
        return {file.relative_to(place): content for file, content in contents(place).items()}

    assert len(killed) > 5
    for place in killed:
        expected = tmp_path / "fresh"
        try:
            write_export(place / name, {"a": b"new"})
        except UsageError:
            expected = whole
        assert held(place) == held(expected)
        assert not list(place.rglob(".*"))


@pytest.mark.slow
def test_a_file_put_beside_a_killed_export_is_kept(tmp_path):
    folders = [place / "empty" for place in killed_exports(tmp_path, "empty")]
    half = next(folder for folder in folders if (folder / "a").exists())
    (half / "notes.txt").write_text("mine")
    with pytest.raises(UsageError, match="already exists"):
        write_export(half, {"a": b"new"})
    assert (half / "notes.txt").read_text() == "mine"
    (half / "notes.txt").unlink()
    write_export(half, {"a": b"new"})
    assert contents(half) == {half / "a": b"new"}
