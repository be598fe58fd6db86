"""The lines that are scored, and the checks that outputs and references line up with them."""

from collections.abc import Mapping, Sequence

from stx_jax.corpora.corpus import Corpus, Direction
from stx_jax.errors import UsageError, unknown

# Per direction, per source line, one or more rewrites, best first.
Outputs = Mapping[Direction, Sequence[Sequence[str]]]
References = Mapping[Direction, Sequence[Sequence[str]]]  # per direction, one list per set


class Split:
    def __init__(self, corpus: Corpus, name: str = "test", limit: int | None = None) -> None:
        if name not in ("test", "dev"):
            raise unknown("split", name, ("test", "dev"))
        if limit is not None and limit < 1:
            raise UsageError(f"The limit is {limit}. Give a number of lines of 1 or more.")
        self.name, self._corpus = name, corpus
        self._whole = corpus.test if name == "test" else corpus.dev
        self.sources = {style: list(self._whole.get(style, ())[:limit]) for style in corpus.styles}
        self.references: dict[Direction, list[list[str]]] = {}
        for direction, sets in corpus.references.items() if name == "test" else ():
            expected = len(self._whole[direction[0]])
            for lines in sets:
                if isinstance(lines, str) or len(lines) != expected:
                    raise UsageError(
                        f"A reference set for {' to '.join(direction)} has {len(lines)} lines "
                        f"and there are {expected} sources. Give one list per set of references, "
                        "not one per sentence."
                    )
            if sets:
                self.references[direction] = [list(lines[:limit]) for lines in sets]

    def checked(self, outputs: Outputs, system: str = "The system") -> Outputs:
        """`outputs` in the corpus's order of directions, with at least one text on every line."""
        known = self._corpus.directions
        for direction in set(outputs).difference(known):
            raise unknown("direction", direction, map(str, known))
        if not outputs:
            raise UsageError(f"{system} has no outputs. Give those of at least one direction.")
        checked = {}
        for direction in filter(outputs.__contains__, known):
            lines, wanted = outputs[direction], len(self.sources[direction[0]])
            if not wanted:
                raise UsageError(
                    f"The corpus has no {self.name} lines in the style {direction[0]!r}. "
                    "Add some, or score another split."
                )
            if isinstance(lines, str) or len(lines) not in (wanted, len(self._whole[direction[0]])):
                raise UsageError(
                    f"{system} has {1 if isinstance(lines, str) else len(lines)} lines for "
                    f"{' to '.join(direction)} and there are {wanted} sources. "
                    "Give one line per source, empty if need be."
                )
            checked[direction] = [as_rewrites(line) for line in lines[:wanted]]
        return checked

    def checked_systems(
        self, systems: Mapping[str, Outputs | Sequence[Outputs]]
    ) -> tuple[dict[str, list[Outputs]], list[Direction]]:
        """Each system's runs, and the directions, which all of them must share."""
        checked = {
            name: [
                self.checked(run, name) for run in ([runs] if isinstance(runs, Mapping) else runs)
            ]
            or [self.checked({}, name)]
            for name, runs in systems.items()
        }
        covered = {tuple(run): name for name, runs in checked.items() for run in runs}
        if len(covered) > 1:
            raise UsageError(
                f"The outputs of {' and '.join(dict.fromkeys(covered.values()))} cover different "
                "directions. Give every system in one table the same ones."
            )
        return checked, list(next(iter(covered), self._corpus.directions))

    def copy(self, directions: Sequence[Direction]) -> Outputs:
        return self.checked({direction: self.sources[direction[0]] for direction in directions})

    def human(self, directions: Sequence[Direction]) -> list[tuple[Outputs, References]]:
        """Each set of references as outputs, with the others (or, alone, itself) as references."""
        turns: list[tuple[Outputs, References]] = []
        sets = {direction: self.references.get(direction, []) for direction in directions}
        for turn in range(min(map(len, sets.values()))):
            outputs = self.checked({direction: every[turn] for direction, every in sets.items()})
            others = {d: every[:turn] + every[turn + 1 :] or every for d, every in sets.items()}
            turns.append((outputs, others))
        return turns


def as_rewrites(line: object) -> list[str]:
    """A bare string is one rewrite. A missing value, such as None or NaN, is an empty one."""
    texts = [line] if isinstance(line, str) or not hasattr(line, "__iter__") else list(line)
    return [text if isinstance(text, str) else "" for text in texts] or [""]
