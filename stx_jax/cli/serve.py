"""Serve a model over HTTP, with an editor to work in.

--config.decode.FIELD=VALUE and --config.rewrite.FIELD=VALUE change how it rewrites.
"""

import argparse
import os
import re

from stx_jax.cli.console import at_least, keep_compiled_code
from stx_jax.errors import UsageError
from stx_jax.serve.limits import Limits


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "model",
        metavar="RUN",
        nargs="?",
        help="a run directory, an export or hf://OWNER/NAME (default: all the ready-made models)",
    )
    add("--host", default="127.0.0.1", help="(default: 127.0.0.1, this machine alone)")
    add("--port", type=at_least(0), default=8000, help="0 takes any free one (default: 8000)")
    add("--api-key", metavar="KEY", help="ask clients for it; STX_API_KEY keeps it out of `ps`")
    add(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME[:PORT]",
        help="a name that clients use for a service with no key, such as a proxy's",
    )
    for flag, default, meaning in (
        ("--max-body-bytes", Limits.body_bytes, "in a request"),
        ("--max-texts", Limits.texts, "in a request"),
        ("--max-queue", Limits.queue, "texts that may wait"),
    ):
        text = f"{meaning} (default: {default})"
        add(flag, type=at_least(1), default=default, metavar="N", help=text)


def run(args: argparse.Namespace) -> None:
    from stx_jax.api.model import load
    from stx_jax.serve.catalogue import ready_made
    from stx_jax.serve.server import listen, serve

    key = os.environ.get("STX_API_KEY") if args.api_key is None else args.api_key
    if key is not None and not key.strip():  # a secret that failed to load must not open the door
        raise UsageError("The key is empty. Give --api-key or STX_API_KEY a value, or neither.")
    if wrong := [name for name in args.allow_host if not re.fullmatch(r"[\w.:\[\]-]+", name)]:
        raise UsageError(f"--allow-host takes NAME or NAME:PORT, not {wrong[0]!r}.")
    keep_compiled_code()
    limits = Limits(args.max_body_bytes, args.max_texts, args.max_queue)
    with listen(args.host, args.port) as listener:
        hosts = [f"{args.host}:{listener.getsockname()[1]}", *args.allow_host]
        models = (
            ready_made(args.overrides) if args.model is None else load(args.model, args.overrides)
        )
        serve(models, listener, limits, key and key.strip(), hosts)
