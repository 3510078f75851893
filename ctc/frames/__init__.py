"""Movies and masks from files and arrays, a frame at a time."""
