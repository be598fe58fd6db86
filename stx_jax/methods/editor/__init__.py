"""The editor: changes a few words and copies the rest."""
