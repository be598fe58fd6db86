"""Words, sentences, protected spans and edits. It knows no model and no file."""
