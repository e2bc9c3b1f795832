"""Rounds: when they run, what they train on, and the queue that they leave."""
