"""Run by test_devices.py, since the number of devices is fixed when JAX starts."""

import sys

import jax

jax.config.update("jax_num_cpu_devices", 4)

from tests.training.test_devices import few_steps  # noqa: E402

assert jax.device_count() == 4
few_steps(*sys.argv[1:])
