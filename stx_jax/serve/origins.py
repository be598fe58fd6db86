"""Keeps other sites' pages from driving a service that has no key, through a user's browser."""

import ipaddress
import re
from collections.abc import Sequence

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException


def check_origin(headers: Headers, allowed: Sequence[str]) -> None:
    """`allowed` are the service's own names, each as NAME or NAME:PORT."""
    host, allowed = headers.get("host", "localhost").lower(), [name.lower() for name in allowed]
    # A site can point its own name at this machine, but no page comes from it under an address.
    if not _is_address(_name(host)) and _name(host) not in {"localhost", *map(_name, allowed)}:
        raise _refusal("Host", host)
    origin = headers.get("origin")
    if origin is not None and origin.lower().partition("://")[2] not in {host, *allowed}:
        raise _refusal("Origin", origin)


def _name(host: str) -> str:
    return re.sub(r":\d+$", "", host).strip("[]")


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _refusal(header: str, value: str) -> HTTPException:
    return HTTPException(
        403,
        f"The {header} {value[:80]!r} is not this service's. If it is yours, start the service "
        "with it as an allowed host, or with a key.",
    )
