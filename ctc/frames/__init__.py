"""Reading frames, masks and track tables."""
