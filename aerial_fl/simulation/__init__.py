"""The roles in one process."""

from aerial_fl.simulation.single import Run, simulate

__all__ = ["Run", "simulate"]
