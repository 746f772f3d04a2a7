"""The reader's edition: the book's notebooks, rewritten to work in any Jupyter."""
