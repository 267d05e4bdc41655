"""A store, and the ways to get at what it holds. None of them computes anything."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from corpusstore.api import listing
from corpusstore.api.groups import FACTOR_GROUPS, SCORE_GROUPS, VECTOR_GROUPS, WEIGHT_GROUPS
from corpusstore.api.handles import Corpus, Counts, Vectors, Weights, frame
from corpusstore.api.selection import Names, keys_of, select
from corpusstore.api.wordlists import resolved
from corpusstore.catalog.names import store_address
from corpusstore.errors import SelectionError
from corpusstore.matrix.weights import WeightSettings
from corpusstore.settings import CountSettings, ViewSettings, given, takes
from corpusstore.settings.scoring import SweepSettings
from corpusstore.storage import hierarchy, names
from corpusstore.storage.location import Location, default_address
from corpusstore.storage.results import find

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr


class Store:
    """Corpora, counts and factors in one Zarr hierarchy.

    Settings select among stored results, and one that is left out matches any value. Weights
    and views are not stored, so their settings shape the answer instead.
    """

    def __init__(self, location: Location) -> None:
        self.location = location

    def __repr__(self) -> str:
        corpora = ", ".join(map(repr, sorted(names.current(self.location)))) or "empty"
        return f"<Store {self.location.address}: {corpora}>"

    def ls(self) -> pd.DataFrame:
        """A row for each stored result."""
        return frame(listing.ls(self.location))

    def info(self, corpus: Names = None) -> list[dict[str, Any]]:
        """Sizes, settings and provenance of each current result."""
        return listing.info(self.location, corpus)

    def corpus(self, name: str) -> Corpus:
        result = find(self.location, "corpus", keys_of(self.location, name)[name])
        if result is None:
            raise SelectionError(
                f"The text of {name!r} is not in {self.location.address}; use its own store."
            )
        return Corpus(name, result)

    @takes(CountSettings)
    def find_counts(self, corpus: str | None = None, **settings: Any) -> Counts:
        """The one stored count that matches."""
        return self._counts(corpus, settings, single=True)[0]

    @takes(*WEIGHT_GROUPS)
    def find_weights(self, corpus: str | None = None, **settings: Any) -> Weights:
        """Weights of the one stored count that matches."""
        return self._weights(corpus, settings, single=True)[0]

    @takes(*VECTOR_GROUPS)
    def find_vectors(self, corpus: str | None = None, **settings: Any) -> Vectors:
        """Vectors of the one stored SVD that matches."""
        (found,) = self._vectors(corpus, settings, single=True)
        return found.factors.vectors(**given(settings, ViewSettings))

    @takes(CountSettings)
    def counts(self, corpus: Names = None, **settings: Any) -> xr.DataArray:
        """A lazy array over (corpus, split, target, context). What a corpus lacks is NaN.

        >>> store.counts(window=2).sel(corpus="wiki", target="king", context="queen").compute()
        """
        from corpusstore.api.views import cubes, lazy

        return lazy.data_array(cubes.of_matrices("counts", self._counts(corpus, settings)))

    @takes(*WEIGHT_GROUPS)
    def weights(self, corpus: Names = None, **settings: Any) -> xr.DataArray:
        """Like `counts`, under an association measure."""
        from corpusstore.api.views import cubes, lazy

        return lazy.data_array(cubes.of_matrices("weights", self._weights(corpus, settings)))

    @takes(*VECTOR_GROUPS)
    def vectors(
        self, corpus: Names = None, align_to: str | None = None, **settings: Any
    ) -> xr.DataArray:
        """A lazy array over (corpus, split, target, component). Missing words are NaN.

        Each SVD has axes of its own, so reading several together needs `align_to`: "CORPUS",
        "CORPUS:SPLIT", or with one corpus "SPLIT".
        """
        from corpusstore.api.views import cubes, lazy

        return lazy.data_array(cubes.of_vectors(self._vectors(corpus, settings), align_to))

    @takes(*SCORE_GROUPS, SweepSettings)
    def scores(self, corpus: Names = None, **settings: Any) -> xr.Dataset:
        """The stored scores over (corpus, split, task), and power, drop or dims where they vary."""
        from corpusstore.api.evaluation.stored import stored_scores

        return stored_scores(self.location, corpus, settings)

    def _counts(
        self, corpus: Names, settings: Mapping[str, Any], single: bool = False
    ) -> list[Counts]:
        found = select(self.location, "counts", corpus, given(settings, CountSettings), single)
        return [Counts(name, result) for name, result in found.items()]

    def _weights(
        self, corpus: Names, settings: Mapping[str, Any], single: bool = False
    ) -> list[Weights]:
        weighting = WeightSettings.among(resolved(given(settings, WeightSettings)))
        return [
            Weights(each.name, each.result, weighting)
            for each in self._counts(corpus, settings, single)
        ]

    def _vectors(
        self, corpus: Names, settings: Mapping[str, Any], single: bool = False
    ) -> list[Vectors]:
        wanted = given(settings, *FACTOR_GROUPS)
        found = select(self.location, "factors", corpus, wanted, single)
        return [
            Vectors(name, result, ViewSettings.among(settings)) for name, result in found.items()
        ]


StoreLike = Store | str | os.PathLike[str]


def open_store(
    address: StoreLike | None = None, storage_options: Mapping[str, Any] | None = None
) -> Store:
    """The store in a folder or at s3://BUCKET/PATH. A new one is made when first written to.

    An HDF5 file, a published store's http(s) address and its catalog name open read-only.
    The default is $CORPUSSTORE, or ./corpusstore.zarr. `storage_options` go to s3fs.
    """
    if isinstance(address, Store):
        return address
    address = address or default_address()
    location = Location(store_address(address) or address, storage_options)
    hierarchy.exists(location)  # Refuses a folder that holds something else.
    return Store(location)
