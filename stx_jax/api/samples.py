"""A few rewrites of dev sentences, to show when training ends."""

from collections.abc import Iterator

from stx_jax.api.model import load
from stx_jax.rewriting.results import Result
from stx_jax.run.directory import RunDirectory
from stx_jax.run.records import VALIDATION, read_records

_SHOWN = 6


def sample_rewrites(workdir: str) -> Iterator[tuple[str, str, Result]]:
    """The source style, the target style and the result, for sentences spread over dev."""
    records = read_records(RunDirectory(workdir).logs / VALIDATION)
    rows = records[-1]["rewrites"] if records else []
    model = load(workdir)
    for row in rows[:: max(1, -(-len(rows) // _SHOWN))]:
        (result,) = model.transfer(row["source"], row["to"], source=row["from"], n=2)
        yield row["from"], row["to"], result
