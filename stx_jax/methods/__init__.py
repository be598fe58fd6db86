"""The methods. A new one is a folder here and a line in this table."""

from stx_jax.methods.onetomany.method import OneToMany
from stx_jax.methods.protocol import Method

METHODS: dict[str, type[Method]] = {
    "onetomany": OneToMany,
}
