"""Writing results in the challenge's format, whole or not at all."""
