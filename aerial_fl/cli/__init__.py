"""The aerial-fl command."""
