"""Reads data sets and shares them out. Nothing here needs torch."""

from aerial_fl.learning.data.fleet import check_data

__all__ = ["check_data"]
