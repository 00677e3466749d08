"""Reads data sets and shares them out. Nothing here needs torch."""

from aerial_fl.learning.data.checks import check_data
from aerial_fl.learning.data.fleet import FleetData
from aerial_fl.learning.data.images import read_image

__all__ = ["FleetData", "check_data", "read_image"]
