"""What leaves a session: exports, models and predictions."""
