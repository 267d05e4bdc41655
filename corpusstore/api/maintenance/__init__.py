"""Looking after a store: checking it, removing results, copying and publishing."""
