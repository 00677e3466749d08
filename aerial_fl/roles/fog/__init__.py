"""The fog's aggregator."""
