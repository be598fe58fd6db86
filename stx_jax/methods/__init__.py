"""The methods. A new one is a folder here and a line in this table."""

from stx_jax.methods.adaptive.method import Adaptive
from stx_jax.methods.editor.method import Editor
from stx_jax.methods.onetomany.method import OneToMany
from stx_jax.methods.protocol import Method

METHODS: dict[str, type[Method]] = {
    "onetomany": OneToMany,
    "adaptive": Adaptive,
    "editor": Editor,
}
