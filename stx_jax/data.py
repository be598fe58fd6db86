"""The modules that `stx_jax.data` held, for programs that import them from here."""

import importlib
import importlib.util
import sys
from types import ModuleType

_HOMES = ("corpora", "formats", "text", "style", "batches", "methods.words")
__path__: list[str] = []


class _Moved:
    @staticmethod
    def find_spec(name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        package, _dot, module = name.rpartition(".")
        homes = (f"stx_jax.{home}.{module}" for home in _HOMES if package == __name__)
        home = next(filter(importlib.util.find_spec, homes), None)
        return home and importlib.machinery.ModuleSpec(name, _Moved, origin=home)  # type: ignore

    @staticmethod
    def create_module(_: object) -> None: ...

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(module.__spec__.origin)  # type: ignore


sys.meta_path.append(_Moved)
