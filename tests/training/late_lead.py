"""One of two hosts, whose lead is busy for longer than Gloo waits."""

import sys
import time

import jax

from stx_jax import mesh
from stx_jax.cli.console import keep_compiled_code
from stx_jax.cluster import join_hosts

join_hosts(sys.argv[1], 2, int(sys.argv[2]))
keep_compiled_code()
with mesh.together():
    if mesh.is_lead_host():
        time.sleep(33)
print(int(mesh.start_largest_on_any_host(jax.process_index() + 6)))
print(jax.config.values["jax_compilation_cache_dir"])
