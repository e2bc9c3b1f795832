"""Reading a user's file into a session: the plan, the import, and later additions."""
