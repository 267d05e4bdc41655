"""From files to a stored corpus: readers, tokenisers and ingest."""
