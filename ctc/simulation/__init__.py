"""Movies from nothing, with their exact truth."""
