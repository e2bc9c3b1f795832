"""The labeling loop, replayed against known labels."""
