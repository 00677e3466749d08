"""What both hosts share: checks before a run, the cast of roles, and the recording of results."""
