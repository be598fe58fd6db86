"""The methods by name: ours, and those that installed packages add through an entry point."""

import collections
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from stx_jax.errors import UsageError, first_line

_GROUP = "stx_jax.methods"
_OURS = {
    "onetomany": "OneToMany",
    "adaptive": "Adaptive",
    "editor": "Editor",
    "pretrained": "FineTuned",
    "prompted": "Prompted",
    "adapter": "Adapted",
}


class _Methods(collections.UserDict[str, Any]):
    """Imports a method when it is asked for, so that a broken package harms no other."""

    def __getitem__(self, name: str) -> Any:
        entry = self.data[name]
        try:
            return entry.load() if isinstance(entry, EntryPoint) else entry
        except (ImportError, AttributeError) as error:
            raise UsageError(
                f"The method {name!r} cannot be loaded from {entry.value}: {first_line(error)}"
            ) from error


METHODS = _Methods(
    {entry.name: entry for entry in entry_points(group=_GROUP)}
    | {n: EntryPoint(n, f"{__name__}.{n}.method:{kind}", _GROUP) for n, kind in _OURS.items()}
)
