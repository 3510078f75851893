"""A person's edits, and the result that follows from them."""
