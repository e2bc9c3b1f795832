"""Features and the committee. Exported models name these classes, so their paths are stable."""
