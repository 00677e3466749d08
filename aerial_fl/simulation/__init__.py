"""The roles in one process."""
