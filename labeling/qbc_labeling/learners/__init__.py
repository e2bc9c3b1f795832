"""What fits a model to the labels: qbc's committee, or a user's own modAL learner."""
