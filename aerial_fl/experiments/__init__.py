"""Reproductions of the two papers' figures."""
