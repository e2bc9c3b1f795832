"""The queries on each table. Those on the path of a key press are built once, at import."""
