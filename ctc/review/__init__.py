"""One HTML page that shows a result, and opens offline."""
