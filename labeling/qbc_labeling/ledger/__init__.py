"""What people did: events, the states and classes that they add up to, and random draws."""
