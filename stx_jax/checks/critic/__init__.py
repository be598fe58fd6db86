"""The critic: how likely a rewrite is to be sound, and what is doubtful in it."""
