"""Reading a result back, and writing it as tables and for other tools."""
