"""Models that turn texts and images into vectors, and where their files come from."""
