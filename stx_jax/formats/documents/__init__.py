"""Markdown, HTML and mail: a document to its passages of prose, and edits of those back to it."""
