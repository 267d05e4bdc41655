"""Running Dask graphs under a memory budget, with scratch space and progress bars."""
