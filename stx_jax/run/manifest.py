"""`run.json`, which says whose a run is. It carries its own hash."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from etils import epath

from stx_jax import storage
from stx_jax.errors import DamageError, UsageError, option
from stx_jax.run.model_folder import FORMAT_VERSION, check_format

_HASH = "sha256"


def read(file: epath.Path) -> dict[str, Any] | None:
    if not file.exists():
        return None
    content = file.read_bytes()
    try:
        fields: dict[str, Any] = json.loads(content)
        check_format(fields, file)
        if _HASH in fields or fields["format_version"] != 1:
            is_whole = fields.pop(_HASH) == _hash(fields)
        else:
            is_whole = bool(fields["config"]["method"] and fields["corpus"])
    except UsageError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError):
        is_whole = False
    if not is_whole:
        raise DamageError(
            f"{file} is damaged, edited or not ours. Restore it, or choose another "
            f"{option('workdir')}."
        )
    return fields


def write(file: epath.Path, fields: Mapping[str, Any]) -> None:
    plain = json.loads(json.dumps({**fields, "format_version": FORMAT_VERSION}))
    storage.write_json(file, plain | {_HASH: _hash(plain)})


def _hash(fields: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
