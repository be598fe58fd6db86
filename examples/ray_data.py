"""Rewrites a folder of Parquet files with Ray Data, on one machine or on a cluster.

    python examples/ray_data.py MODEL IN OUT --to positive --text-column text --workers 8

Every node needs stx_jax, and must reach MODEL, IN and OUT: use hf://, a bucket or a shared disk.
Rows may come out in another order. Each row's rewrite is the same however the work is split.
"""

import argparse
import os

import jax
import pyarrow as pa
import ray

import stx_jax


class Rewriter:
    """One for each worker, so that the model is loaded and compiled once there."""

    def __init__(self, model: str, column: str, to: str, gpus: float) -> None:
        if gpus:
            os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # it may be shared
        else:
            jax.config.update("jax_platforms", "cpu")
        self.model, self.column, self.to = stx_jax.load(model), column, to

    def __call__(self, rows: pa.Table) -> pa.Table:
        results = self.model.transfer(rows[self.column].to_pylist(), to=self.to)
        best = [result.rewrites[0] for result in results]
        added = {
            "rewrite": pa.array([rewrite.text for rewrite in best], pa.string()),
            "status": pa.array([result.status for result in results], pa.string()),
            "style_score": pa.array([rewrite.style_score for rewrite in best], pa.float64()),
            "confidence": pa.array([rewrite.confidence for rewrite in best], pa.float64()),
        }
        for name, column in added.items():
            while name in rows.column_names:
                name += "_2"
            rows = rows.append_column(name, column)
        return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", help="an export, a run directory or hf://OWNER/NAME")
    parser.add_argument("source", help="a folder of Parquet files")
    parser.add_argument("destination", help="a new folder")
    parser.add_argument("--to", required=True, metavar="STYLE")
    parser.add_argument("--text-column", default="text")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--cpus", type=float, default=1, help="for each worker")
    parser.add_argument("--gpus", type=float, default=0, help="for each worker")
    parser.add_argument("--address", help="of a cluster (default: RAY_ADDRESS, or this machine)")
    args = parser.parse_args()

    # A wrong model, style or column fails here, and not once in every worker.
    # On the CPU, since JAX would keep most of a GPU's memory from the workers.
    Rewriter(args.model, args.text_column, args.to, gpus=0).model.transfer([], to=args.to)
    ray.init(args.address, include_dashboard=False)
    if (args.address or os.environ.get("RAY_ADDRESS", "local")) == "local":  # a cluster may grow
        for kind, each in (("CPU", args.cpus), ("GPU", args.gpus)):
            if (wanted := args.workers * each) > (held := ray.cluster_resources().get(kind, 0)):
                parser.error(f"the workers ask for {wanted:g} {kind}s, and Ray has {held:g} here")
    # Listing, reading and writing files wait for a whole CPU that no worker has reserved.
    # Ray only counts CPUs, so a worker that reserves fewer may still use them all.
    cpus = ray.cluster_resources().get("CPU", 0)
    if 0 <= cpus - args.workers * args.cpus < 1:
        args.cpus = max(cpus - 1, 0) // args.workers
    rows = ray.data.read_parquet(args.source)
    if args.text_column not in (columns := rows.columns() or []):
        parser.error(f"{args.source} has no column {args.text_column!r}, only {', '.join(columns)}")
    rows.map_batches(
        Rewriter,
        fn_constructor_args=(args.model, args.text_column, args.to, args.gpus),
        batch_format="pyarrow",
        batch_size=512,
        compute=ray.data.ActorPoolStrategy(size=args.workers),
        num_cpus=args.cpus,
        num_gpus=args.gpus,
    ).write_parquet(args.destination, mode=ray.data.SaveMode.ERROR)


if __name__ == "__main__":
    main()
