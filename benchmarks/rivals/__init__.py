"""The parts of race.py."""

from typing import NamedTuple


class Heat(NamedTuple):
    what: str
    against: str
    ours: float
    theirs: float
