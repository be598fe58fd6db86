"""How the ready-made models are built. `python -m data.recipes --help` has the commands."""
