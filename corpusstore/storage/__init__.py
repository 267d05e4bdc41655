"""The Zarr layout, commits and provenance. Knows no stage."""
