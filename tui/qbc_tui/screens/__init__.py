"""The labeling screen, and those that open from it."""
