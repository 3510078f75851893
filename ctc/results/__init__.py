"""The result folder: its names and its record, read and written in this one place."""
