"""Lists of items beside the queue."""
