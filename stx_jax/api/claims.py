"""The run directory of a model that is made with no corpus."""

import contextlib
import dataclasses
import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

from stx_jax import storage
from stx_jax.run.directory import RunDirectory

PLAN = "plan"  # in run.json, which only such runs have


@dataclasses.dataclass(frozen=True)
class Claim:
    directory: RunDirectory
    manifest: dict[str, Any]

    @property
    def plan(self) -> Mapping[str, Any]:
        """What was decided or measured once, and stands when the run resumes."""
        plan: Mapping[str, Any] = self.manifest[PLAN]
        return plan

    def note(self, **fields: Any) -> None:
        self.manifest[PLAN] |= fields
        self.directory.write_manifest(self.manifest)


@contextlib.contextmanager
def claimed(directory: RunDirectory, config: Mapping[str, Any], inputs: Any) -> Iterator[Claim]:
    """Locks a new folder, or one that was begun with the same config and `inputs`."""
    asked = {"config": config, "corpus": hashlib.sha256(storage.json_bytes(inputs)).hexdigest()}
    if (held := directory.manifest()) is None:
        directory.refuse_strangers()
    else:
        directory.refuse_another_run(held, asked)
    with directory.locked():
        directory.tidy()
        claim = Claim(directory, asked | {PLAN: (held or {}).get(PLAN, {})})
        claim.note()
        yield claim
