"""Decisions: power, placement, admission and aggregation."""
