"""Reports and explanations, from a run folder."""
