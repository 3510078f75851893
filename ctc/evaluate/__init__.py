"""The challenge's measures, and its rules for a valid result."""
