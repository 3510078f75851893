"""DMNet: frames to masks."""
