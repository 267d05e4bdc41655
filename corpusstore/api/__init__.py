"""The store, its handles and its xarray views: what users call."""
