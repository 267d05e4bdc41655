"""A store, and the ways to get at what it holds. None of them computes anything."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from corpusstore.api import handles, listing
from corpusstore.api.destinations import StoreLike, locate
from corpusstore.api.handles.results import Splits, flatten, labels_of, sources_of
from corpusstore.errors import SelectionError, SettingError
from corpusstore.matrix.lists import with_lists
from corpusstore.matrix.weights import WeightSettings
from corpusstore.queries.answers import Answer, Question
from corpusstore.selection.groups import FACTOR_GROUPS, SCORE_GROUPS, VECTOR_GROUPS, WEIGHT_GROUPS
from corpusstore.selection.matching import by_label, matches
from corpusstore.selection.spaces import regrouping
from corpusstore.selection.subjects import Names, Subject, by_name, keys_of, subjects
from corpusstore.selection.superseded import current_names
from corpusstore.selection.wordlists import with_word_lists
from corpusstore.settings import (
    NONE,
    CountSettings,
    PresetSettings,
    SvdSettings,
    ViewSettings,
    given,
    identity,
    option,
    takes,
)
from corpusstore.settings.scoring import SweepSettings
from corpusstore.storage.kinds import CountsResult
from corpusstore.storage.location import Location

if TYPE_CHECKING:
    import xarray as xr

    from corpusstore.api.handles import Corpus, Counts, Vectors, Weights


class Store:
    """Corpora, counts and factors in one Zarr hierarchy.

    A corpus is given by its name, or by a key from `ls`. Settings select among its results, and
    one that is left out is that of its last `build`. Weights and views are not stored, so their
    settings shape the answer instead.
    """

    def __init__(self, location: Location) -> None:
        self.location = location

    def __repr__(self) -> str:
        corpora = ", ".join(map(repr, self.names)) or "empty"
        return f"<Store {self.location.address}: {corpora}>"

    @property
    def names(self) -> list[str]:
        """Those of its corpora."""
        return sorted(current_names(self.location))

    @property
    def address(self) -> str:
        """Where it is, without any credential."""
        return self.location.address

    @property
    def option(self) -> str:
        """What a suggested command must end in to reach this store: nothing for the default one."""
        return self.location.option

    @Question
    def ls(self) -> Answer:
        """A row for each stored result."""
        return Answer(listing.ls(self.location))

    def info(self, corpus: Names = None) -> list[dict[str, Any]]:
        """Sizes, settings and provenance of each current result."""
        return listing.info(self.location, corpus)

    def corpus(self, name: str) -> Corpus:
        """The text with this name, or the text behind the result with this key."""
        (subject,) = subjects(self.location, [name])
        if subject.text is None:
            raise SelectionError(
                f"The text of {name!r} is not in {self.location.address}; use its own store."
            )
        return handles.Corpus(subject.name, subject.text)

    def corpora(self, *names: str) -> list[Corpus]:
        """The texts with these names or keys. A hybrid's name, such as wiki+books, gives both."""
        stored = keys_of(self.location, None).keys()
        if len(names) == 1 and "+" in names[0] and set(parts := names[0].split("+")) <= stored:
            with suppress(SelectionError):
                return [self.corpus(names[0])]
            names = tuple(parts)
        return [self.corpus(name) for name in names]

    @takes(CountSettings)
    def find_counts(
        self, corpus: str | None = None, *, split: Splits = None, **settings: Any
    ) -> Counts:
        """The stored counts that these settings select, among those that have `split`."""
        return self._counts(corpus, settings, split, single=True)[0]

    @takes(*WEIGHT_GROUPS)
    def find_weights(
        self, corpus: str | None = None, *, split: Splits = None, **settings: Any
    ) -> Weights:
        """Weights of the counts that `find_counts` gives."""
        return self._weights(corpus, settings, split, single=True)[0]

    @takes(*VECTOR_GROUPS, PresetSettings)
    def find_vectors(
        self, corpus: str | None = None, *, split: Splits = None, **settings: Any
    ) -> Vectors:
        """Vectors of the stored SVD that these settings select, among those that have `split`.

        An SVD of the whole corpus answers for any `split_by` or `where`, in its shared space.
        """
        (found,) = self._vectors(corpus, settings, split, single=True)
        return found.checked()

    @takes(*WEIGHT_GROUPS)
    def find_matrices(
        self, corpus: Names = None, *, split: Splits = None, **settings: Any
    ) -> dict[str, Weights]:
        """The weights of each corpus, by name. Without `corpus`, of each that has such counts."""
        names = flatten([corpus or ()]) or [each.name for each in self._counts(None, settings)]
        return by_name({name: self.find_weights(name, split=split, **settings) for name in names})

    @takes(*VECTOR_GROUPS, PresetSettings)
    def find_models(
        self, corpus: Names = None, *, split: Splits = None, rows: bool = False, **settings: Any
    ) -> dict[str, Vectors]:
        """The vectors of each corpus, by name. Without `corpus`, the one that `find_vectors` gives.

        With `rows` they are weighted rows, and `dims` counts their contexts.
        """

        def find(name: str | None) -> Vectors:
            if not rows:
                return self.find_vectors(name, split=split, **settings)
            weights = self.find_weights(name, split=split, **given(settings, *WEIGHT_GROUPS))
            return weights.vectors(settings.get("dims"))

        of_svd = [name for name in given(settings, SvdSettings, ViewSettings) if name != "dims"]
        if rows and of_svd:
            raise SettingError(f"{option(of_svd[0])} does not go with --rows; leave it out.")
        if not (names := flatten([corpus or ()])):
            return {(vectors := find(None)).name: vectors}
        return by_name({name: find(name) for name in names})

    @takes(CountSettings)
    def counts(self, corpus: Names = None, **settings: Any) -> xr.DataArray:
        """A lazy array over (corpus, split, target, context). What a corpus lacks is NaN.

        >>> store.counts(window=2).sel(corpus="wiki", target="king", context="queen").compute()
        """
        from corpusstore.api.views import cubes, lazy

        found = self._counts(corpus, settings)
        cube = lazy.data_array(cubes.of_matrices("counts", found))
        return cube.assign_attrs(source=sources_of(found))

    @takes(*WEIGHT_GROUPS)
    def weights(self, corpus: Names = None, **settings: Any) -> xr.DataArray:
        """Like `counts`, under an association measure."""
        from corpusstore.api.views import cubes, lazy

        found = self._weights(corpus, settings)
        weightings = [identity(asdict(each.weighting)) for each in found]
        if unlike := [name for name in weightings[0] if len({it[name] for it in weightings}) > 1]:
            raise SelectionError(
                f"These corpora were built with other weights; give {' and '.join(unlike)}."
            )
        cube = lazy.data_array(cubes.of_matrices("weights", found))
        return cube.assign_attrs(source=sources_of(found))

    @takes(*VECTOR_GROUPS, PresetSettings)
    def vectors(
        self, corpus: Names = None, align_to: str | None = None, **settings: Any
    ) -> xr.DataArray:
        """A lazy array over (corpus, split, target, component). Missing words are NaN.

        Splits that share a space can be read together. Otherwise each SVD has axes of its own, and
        that needs `align_to`: "CORPUS", "CORPUS:SPLIT", or with one corpus "SPLIT".
        """
        from corpusstore.api.views import cubes, lazy

        found = self._vectors(corpus, settings)
        cube = lazy.data_array(cubes.of_vectors(found, align_to))
        return cube.assign_attrs(source=sources_of(found))

    @takes(*SCORE_GROUPS, SweepSettings, PresetSettings)
    def scores(self, corpus: Names = None, **settings: Any) -> xr.Dataset:
        """The stored scores over (corpus, split, task), and power, drop or dims where they vary."""
        from corpusstore.api.evaluation.stored import stored_scores

        return stored_scores(self.location, corpus, settings)

    def _counts(
        self, corpus: Names, settings: Mapping[str, Any], split: Splits = None, single: bool = False
    ) -> list[Counts]:
        wanted = given(settings, CountSettings)
        found = matches(self.location, "counts", corpus, wanted, labels_of(split), single)
        return [
            handles.Counts(name, each.result.as_kind(CountsResult))
            for name, each in by_label(found).items()
        ]

    def _weights(
        self, corpus: Names, settings: Mapping[str, Any], split: Splits = None, single: bool = False
    ) -> list[Weights]:
        wanted = given(settings, CountSettings)
        found = matches(self.location, "counts", corpus, wanted, labels_of(split), single)
        return [
            handles.Weights(
                name, each.result.as_kind(CountsResult), _weighting(each.subject, settings)
            )
            for name, each in by_label(found).items()
        ]

    def _vectors(
        self, corpus: Names, settings: Mapping[str, Any], split: Splits = None, single: bool = False
    ) -> list[Vectors]:
        wanted, view = given(settings, *FACTOR_GROUPS), ViewSettings.among(settings)
        # A space that splits share has the whole corpus too, unless a field has the value "all".
        if labels_of(split) == ["all"] and any(
            each.model and "space" in each.model.settings and not each.has_splits(["all"])
            for each in subjects(self.location, corpus)
        ):
            wanted.setdefault("split_by", NONE)
        found = matches(self.location, "factors", corpus, wanted, labels_of(split), single)
        return [
            handles.Vectors(name, each.result, view).grouped(**regrouping(each.result, wanted))
            for name, each in by_label(found).items()
        ]


def _weighting(subject: Subject, settings: Mapping[str, Any]) -> WeightSettings:
    """The weighting of the built or chosen model, changed as `settings` say."""
    typed = with_word_lists(given(settings, WeightSettings), language=subject.language)
    recorded = with_lists(subject.model) if subject.model else {}
    if typed.get("measure", recorded.get("measure")) != recorded.get("measure"):
        # These two tune the recorded measure, and another may not take them.
        recorded |= {"shift": None, "smoothing": None}
    return WeightSettings.among(recorded | typed)


def open_store(
    address: StoreLike | None = None, storage_options: Mapping[str, Any] | None = None
) -> Store:
    """The store in a folder or at s3://BUCKET/PATH. A new one is made when first written to.

    An HDF5 file, a published store's http(s) address and its catalog name open read-only.
    The default is $CORPUSSTORE, or ./corpusstore.zarr. `storage_options` go to s3fs.
    """
    return address if isinstance(address, Store) else Store(locate(address, storage_options))
