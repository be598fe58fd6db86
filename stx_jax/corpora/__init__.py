"""The built-in corpora, a user's own text, layouts, splits and pairs."""
