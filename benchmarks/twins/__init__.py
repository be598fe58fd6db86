"""The adaptive model in PyTorch, to race against. Nothing in stx_jax imports it."""
