"""What held-out votes and audit items say about the unlabelled rows."""
