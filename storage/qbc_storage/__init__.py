"""All that touches disk: the session database, and the readers and writers of files."""
