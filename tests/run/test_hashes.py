import itertools
import os
import shutil
import subprocess
import threading

import pytest
from etils import epath

from stx_jax.errors import DamageError
from stx_jax.run.hashes import SUMS, HashedFolder
from tests.run.damage import HARMS, harm

OLD = {"a.bin": b"old a" * 40, "deep/b.bin": b"old b" * 40}
NEW = {"a.bin": b"new a", "deep/b.bin": b"new b", "c.bin": b"new c"}


def filled(path):
    folder = HashedFolder(epath.Path(path), "Copy it again.")
    folder.write(OLD)
    return folder


@pytest.mark.parametrize("how", HARMS)
@pytest.mark.parametrize("name", [*OLD, SUMS])
def test_any_harm_to_any_file_is_named(tmp_path, name, how):
    folder = filled(tmp_path)
    harm(tmp_path / name, how)
    with pytest.raises(DamageError, match=name):
        folder.read_all(OLD)


def test_a_list_cut_between_two_lines_is_damaged(tmp_path):
    folder = filled(tmp_path)
    (tmp_path / SUMS).write_text("".join((tmp_path / SUMS).read_text().splitlines(True)[:-1]))
    with pytest.raises(DamageError, match=f"{SUMS} is damaged"):
        folder.read("a.bin")


def test_a_list_cannot_point_outside_its_folder(tmp_path):
    folder = filled(tmp_path / "inner")
    (tmp_path / "inner" / SUMS).write_text(f"{'0' * 64}  ../secret\n")
    with pytest.raises(DamageError, match=f"{SUMS} is damaged"):
        folder.verify()


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="needs coreutils")
def test_sha256sum_reads_the_list_and_can_write_one(tmp_path):
    folder = filled(tmp_path)
    subprocess.run(["sha256sum", "--check", "--strict", SUMS], cwd=tmp_path, check=True)
    (tmp_path / "a.bin").write_bytes(b"edited")
    (tmp_path / SUMS).write_bytes(subprocess.check_output(["sha256sum", *OLD], cwd=tmp_path))
    assert folder.read("a.bin") == b"edited"


def test_a_kill_at_any_point_of_a_write_leaves_all_old_files_or_all_new(tmp_path, monkeypatch):
    folder, replace, moments = filled(tmp_path / "live"), os.replace, []

    def copy_then_replace(*arguments):
        moments.append(shutil.copytree(tmp_path / "live", tmp_path / str(len(moments))))
        replace(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", copy_then_replace)
        folder.write(NEW)
    found = []
    for moment in moments:
        left = HashedFolder(epath.Path(moment), "")
        found.append(left.read_all(left.listed()))
        left.write({"d.bin": b"d"})
        assert left.read_all(found[-1]) == found[-1]
        assert not list(moment.rglob("*.new"))
    assert [files for files, _ in itertools.groupby(found)] == [OLD, NEW]


def test_a_reader_beside_a_writer_is_never_refused_and_sees_no_mix(tmp_path):
    folder = filled(tmp_path)
    folder.write(dict.fromkeys(OLD, b"0"))

    def write():
        for count in range(60):
            folder.write(dict.fromkeys(OLD, b"%d" % count))

    writer = threading.Thread(target=write)
    writer.start()
    while writer.is_alive():
        assert len(set(folder.read_all(OLD).values())) == 1
    assert folder.read("a.bin") == b"59"
