"""Ways in which a stored file goes wrong."""

import shutil

from tests.support import ROOT


def _spliced(content, place, filler):
    start = int(place * max(0, len(content) - len(filler)))
    return (content[:start] + filler + content[start + len(filler) :])[: len(content)]


def _flipped(content, place):
    index = int(place * (len(content) - 1))
    return content[:index] + bytes([content[index] ^ 1]) + content[index + 1 :]


HARMS = {
    "cut": lambda content, place: content[: int(place * (len(content) - 1))],
    "zeroed": lambda content, place: _spliced(content, place, bytes(64)),
    "flipped": _flipped,
    "emptied": lambda *_: b"",
    "extended": lambda content, _: content + b"x",
    "removed": None,
}


def harm(file, how, place=0.5):
    """`place` is how far into the file, from 0 to 1."""
    if how == "removed":
        file.unlink()
    else:
        file.write_bytes(HARMS[how](file.read_bytes(), place))


def largest_file(folder):
    return max(filter(lambda p: p.is_file(), folder.rglob("*")), key=lambda p: p.stat().st_size)


def released_run(folder, version=1, method="editor"):
    return shutil.copytree(ROOT / "tests/fixtures" / f"format_{version}" / method, folder / "run")
