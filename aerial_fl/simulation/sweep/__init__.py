"""Many runs at once: on this machine's cores, or on a Ray cluster."""

from aerial_fl.simulation.sweep.batch import Result, run_many

__all__ = ["Result", "run_many"]
