"""Lines, tables and documents: bytes to text, and back."""
