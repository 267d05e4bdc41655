import os
import pickle
import re
from functools import partial

import dask.array as da
import numpy as np
import pytest
import xarray as xr
from reference import cells, topical_text

import corpusstore as cs
from corpusstore.api.views import selections
from corpusstore.errors import BudgetError, SelectionError
from corpusstore.matrix import counts, writing
from corpusstore.storage.location import Location


@pytest.fixture
def two(store, monkeypatch):
    """Counts of two corpora with other vocabularies and splits, in many blocks."""
    monkeypatch.setattr(writing, "CELLS_IN_CHUNK", 150)
    monkeypatch.setattr(counts, "BLOCK_CELLS", 150)
    monkeypatch.setattr(selections, "CHUNK_CELLS", 300)
    return [
        cs.count(cs.ingest(store, topical_text("abc"), name="one"), splits=2),
        cs.count(cs.ingest(store, topical_text("bd", seed=1), name="two"), splits=3, contexts=9),
    ]


@pytest.fixture
def reads(monkeypatch):
    """The numbers of the chunks of cells that have been read."""
    seen, read = set(), Location.read

    def recording(location, path, *span):
        seen.update(map(int, re.findall(r"/data/c[./](\d+)$", path)))
        return read(location, path, *span)

    monkeypatch.setattr(Location, "read", recording)
    return seen


def eager(matrices):
    arrays = [
        xr.DataArray(
            [[each.to_scipy(split).toarray().astype(float) for split in each.splits]],
            {
                "corpus": [each.name],
                "split": each.splits,
                "target": each.targets,
                "context": each.context_labels,
            },
        )
        for each in matrices
    ]
    return xr.concat(arrays, "corpus", join="outer")


def assert_same(found, expected):
    order = {name: found[name].values for name in found.dims if name in found.indexes}
    np.testing.assert_allclose(found.values, expected.sel(order).values)


def test_views_are_the_union_with_nan_where_a_corpus_lacks_a_label(store, two):
    cube = store.counts()
    assert dict(cube.sizes) == {
        "corpus": 2,
        "split": 3,
        "target": 43,
        "context": cube.sizes["context"],
    }
    assert_same(cube, eager(two))
    assert np.isnan(cube.sel(corpus="two", split="0", target="a0", context="the").item())
    assert cube.sel(corpus="one", split="0", target="a0", context="b9").item() == 0
    assert_same(
        store.weights(smoothing=0.75), eager([cs.weight(each, smoothing=0.75) for each in two])
    )


@pytest.mark.parametrize(
    "query",
    [
        lambda cube: cube.sel(corpus="one", split="1", target="a1", context=["a2", "the"]),
        lambda cube: cube.sel(target=["d1", "a1", "the"], context=["of", "b9"]).sum(
            "split", min_count=1
        ),
        lambda cube: cube.sel(corpus="two").max(["target", "context"]),
        lambda cube: cube.sel(split="2").sel(target=["b3", "b2"]).transpose(),
        lambda cube: cube.sel(
            target=xr.DataArray(["a1", "b2"]), context=xr.DataArray(["of", "b9"])
        ),
        lambda cube: cube.sel(target=[]),
        lambda cube: cube.copy().sel(corpus="one", target="a1"),
        lambda cube: (cube + 1).sum(),
        lambda cube: cube.sum("split") - cube,
        lambda cube: cube.sel(target=["a1", "b2"]).map_blocks(np.sqrt),
        lambda cube: xr.concat([cube.where(cube > 2), cube], "copy").mean("copy"),
        lambda cube: xr.apply_ufunc(np.sqrt, cube, dask="parallelized", output_dtypes=[float]),
    ],
)
def test_selections_and_reductions_equal_those_of_a_dense_array(store, two, query):
    assert_same(query(store.counts()).compute(), query(eager(two)))


def test_selecting_a_row_reads_only_that_rows_chunks(store, two, reads):
    row = store.weights().copy().sel(corpus="one", split="1", target="a5")
    repr(row.sum())
    assert reads == set()
    row.compute()
    stored, number = two[0].result, two[0].targets.index("a5")
    start, stop = stored.indptr[1, number : number + 2].tolist()
    assert stored.cells > 5 * 150
    assert reads == set(range(start // 150, (stop - 1) // 150 + 1))


def test_a_selection_shows_its_chunks_and_a_cell_has_a_truth_value(store, two):
    row = store.counts().sel(corpus="one", target="a0", context=["the", "b9"])
    assert dict(row.chunksizes) == {"split": (1, 1, 1), "context": (2,)}
    assert [bool(cell) for cell in row.sel(split="0")] == [True, False]


def test_loading_too_much_is_refused_but_reducing_it_works(store, two, monkeypatch):
    monkeypatch.setattr(selections, "available_memory", lambda: 20_000)
    for load in (lambda cube: cube.values, xr.DataArray.compute, xr.DataArray.persist):
        with pytest.raises(BudgetError, match="select fewer"):
            load(store.counts())
    assert float(store.counts().sum()) == float(eager(two).sum())


def test_an_assignment_shows_in_later_selections(store, two):
    cube = store.counts()
    cube.loc[{"target": "a1"}] = -1
    cells = cube.sel(corpus="one", split="0", target=["a1", "a0"], context="b9")
    assert cells.values.tolist() == [-1, 0]
    assert pickle.loads(pickle.dumps(cube)).sel(target="a1").max() == -1


@pytest.mark.filterwarnings("ignore::zarr.errors.ZarrUserWarning", "ignore:The data type")
@pytest.mark.parametrize("encoding", [{}, {"counts": {"compressors": None}}])
def test_a_selection_is_written_to_a_file_without_loading_it(store, two, monkeypatch, encoding):
    expected = eager(two)
    monkeypatch.setattr(selections, "available_memory", lambda: 20_000)
    store.counts().to_zarr("dense.zarr", encoding=encoding)
    assert_same(xr.open_zarr("dense.zarr").counts, expected)


def test_the_bare_array_goes_where_a_dask_array_does(store, two):
    rows = store.counts("one").sel(corpus="one", split="0", context=["the", "of", "a1"]).data
    expected = np.linalg.svd(np.asarray(rows), compute_uv=False)
    np.testing.assert_allclose(da.linalg.svd(rows)[1], expected, atol=1e-9)
    assert int(rows[0, 0]) == float(rows[0, 0]) == np.asarray(rows)[0, 0]


def test_a_selection_is_written_as_netcdf_with_its_settings(store, two):
    store.counts().to_netcdf("dense.nc", engine="h5netcdf")
    written = xr.load_dataarray("dense.nc", engine="h5netcdf")
    assert_same(written, eager(two))
    assert (written.attrs["window"], written.attrs["shuffle"]) == (4, False)


def test_the_bare_array_never_gives_another_shape_than_numpy_would(store, two):
    with pytest.raises(NotImplementedError):
        store.counts().data[0, 0, np.array([0, 1]), np.array([0, 1])]


def test_several_matches_are_listed_with_the_options_that_tell_them_apart(store, two):
    cs.count(store.corpus("one"), window=2, splits=2, shuffle=True)
    with pytest.raises(
        SelectionError, match=r"\[--window 4 --no-shuffle\] or \[--window 2 --shuffle\]"
    ):
        store.counts()
    assert list(store.counts(window=2).corpus.values) == ["one"]
    with pytest.raises(SelectionError, match="corpusstore count two --window 2"):
        store.counts(["one", "two"], window=2)
    with pytest.raises(SelectionError, match=r"\[--corpus one\] or \[--corpus two\]"):
        store.find_counts(window=4)


def test_vectors_of_several_splits_are_read_together_only_when_aligned(store, two):
    for each in two:
        cs.svd(cs.weight(each), rank=3)
    for query in (store.vectors().sel(corpus="one"), store.vectors().mean("split")):
        with pytest.raises(SelectionError, match="align_to"):
            query.compute()
    apart = [
        store.vectors().sel(corpus="one", split=split).dropna("target").values for split in "01"
    ]
    aligned = pickle.loads(pickle.dumps(store.vectors(align_to="one:0"))).compute()
    first, second = aligned.sel(corpus="one", split=["0", "1"]).dropna("target").values
    np.testing.assert_allclose(first, apart[0], atol=1e-9)
    np.testing.assert_allclose(second @ second.T, apart[1] @ apart[1].T, atol=1e-9)
    assert np.linalg.norm(first - second) < 0.2 * np.linalg.norm(first)
    assert aligned.sel(corpus="two", target="a0").isnull().all()


def test_xarray_opens_a_store_lazily(store, two, reads):
    cs.svd(cs.weight(two[0]), rank=3)
    cs.count(store.corpus("two"), window=1, splits=3, contexts=9)
    reads.clear()
    tree = xr.open_datatree(store.location.address, engine="corpusstore")
    leaves = {
        "/one/counts",
        "/one/vectors/0",
        "/one/vectors/1",
        "/two/counts_window_4",
        "/two/counts_window_1",
    }
    assert {leaf.path for leaf in tree.leaves} == leaves
    assert reads == set()
    cell = tree["one/counts"].counts.sel(split="0", target="a1", context="the")
    assert (cell.item(), len(reads)) == (cells(two[0], "0")["a1", "the"], 1)
    assert_same(tree["one/vectors/1"].vectors.sel(split="1"), store.vectors().sel(split="1"))
    chunked = xr.open_dataset(
        store.location.address, engine="corpusstore", group="one/counts", chunks={}
    )
    assert_same(chunked.weights.sum("context"), store.weights("one").sum("context"))


def recount(address, text):
    cs.count(cs.ingest(address, [text], name="text", replace=True), window=1, min_count=1)


@pytest.mark.parametrize("group", [None, "text/counts"])
def test_chunks_opened_before_and_after_a_recount_stay_apart(group):
    opened = []
    for text in "a b a", "a b a b a":
        recount("recounted", text)
        os.utime("recounted", (0, 0))  # A recount need not modify the top folder.
        opened.append(xr.open_dataset("recounted", engine="corpusstore", group=group, chunks={}))
    assert int((opened[1] - opened[0]).counts.sum()) == 8 - 4
    assert pickle.loads(pickle.dumps(opened[0])).counts.sum() == 4


def test_a_recount_on_a_server_is_opened_only_once_the_old_arrays_are_gone(s3_server):
    address = f"{s3_server}/recounted"
    reopen = partial(xr.open_datatree, address, engine="corpusstore", chunks={})
    recount(address, "a b a")
    before, again = reopen(), reopen()
    recount(address, "a b a b a")
    with pytest.raises(SelectionError, match="delete the old ones first"):
        reopen()
    view = cs.open_store(address).counts(window=1, min_count=1)
    assert int((view - before["text/counts"].counts).sum()) == 8 - 4
    del before, again
    assert reopen()["text/counts"].counts.sum() == 8


@pytest.mark.parametrize("kind", ["counts", "weights", "vectors", "backend"])
def test_splits_have_their_sizes_and_bins_and_can_be_plotted(store, kind):
    from matplotlib.figure import Figure

    years = range(1780, 2040, 20)
    documents = [{"text": "a b c d " * (5 + i), "year": year + 3} for i, year in enumerate(years)]
    cs.svd(cs.weight(cs.count(cs.ingest(store, documents, name="a"), split_by="year:20")), rank=2)
    if kind == "vectors":
        line = store.vectors(align_to="1780-1799").sel(component=0)
    elif kind == "backend":
        line = xr.open_dataset(store.location.address, engine="corpusstore").counts.sel(context="b")
    else:
        line = getattr(store, kind)().sel(context="b")
    line = line.sel(corpus="a", target="a")
    assert line.attrs["splits"] == 13
    assert line.tokens.values.tolist() == [4 * (5 + i) for i in range(13)]
    (by_label,) = line.plot(ax=Figure().subplots())
    (by_year,) = line.plot(x="year", ax=Figure().subplots())
    assert list(by_label.get_xdata())[:2] == ["1780-1799", "1800-1819"]
    assert list(by_year.get_xdata()) == list(years)


def test_a_few_words_can_be_plotted(store, count):
    from matplotlib.figure import Figure

    count("a b a c")
    cells = store.counts(window=1, min_count=1).squeeze().sel(target=["b", "c"], context="a")
    (line,) = cells.plot(ax=Figure().subplots())
    assert (list(line.get_xdata()), list(line.get_ydata())) == (["b", "c"], [2, 1])


@pytest.mark.parametrize(
    ("split_by", "name", "expected"),
    [
        ("date:month", "date", np.array(["2020-01", "2020-03", "NaT"], "datetime64[s]")),
        ("by,score:0.5", "score", [-1, 0.5, np.nan]),
        ("target", "target_start", [2, 10, np.nan]),
    ],
)
def test_a_split_without_the_field_has_no_place_among_the_bins(store, split_by, name, expected):
    documents = [
        {"text": "a b", "by": "x", "date": "2020-01-05", "score": -0.7, "target": 2},
        {"text": "a b", "by": "x", "date": "2020-03-09", "score": 0.6, "target": 10},
        {"text": "a b", "by": "x"},
    ]
    cs.count(cs.ingest(store, documents, name="a"), split_by=split_by, min_count=1)
    np.testing.assert_array_equal(store.counts(split_by=split_by, min_count=1)[name], expected)
