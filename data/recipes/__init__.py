"""How the ready-made models are built. `python -m data.recipes --help` has the commands."""

# Their critic was fitted to their own rewrites, so it can be trusted.
STRICT = {"rewrite.least_meaning": 0.55, "rewrite.retry_below": 0.5}
