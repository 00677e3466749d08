"""Models, data, local solvers and training engines. The only importer of torch."""
