"""xarray and R read stores by label, with no code of ours."""

import re
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr
import zarr
from reference import cells, topical_text

import corpusstore as cs

ARCHIVE = Path(__file__).parent / "archive"
PAGE = Path(__file__).parents[2] / "docs" / "reading-stores.md"
OPENING = '"work.zarr", engine="zarr", consolidated=False'


def recipes(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)


@pytest.fixture
def wiki():
    text = [line.replace("b1", "ship") for line in topical_text(lines=200)]
    cs.build("work.zarr", [*text, "naïve ship " * 5], name="wiki", splits=3, rank=4)
    cs.copy("work.zarr", "work.h5")
    return cs.open_store("work.zarr")


def assert_is_ship(store, row, vector):
    expected = cells(store.find_counts(), "0")
    assert row == {context: n for (word, context), n in expected.items() if word == "ship"}
    # Rows of U S^0.25, whose signs are arbitrary, from a dense SVD of the weights.
    weights = store.find_weights()
    u, s, _ = np.linalg.svd(weights.to_scipy("0").toarray())
    dense = (u[weights.targets.index("ship")] * s**0.25)[:4]
    assert np.linalg.norm(vector) == pytest.approx(np.linalg.norm(dense), rel=1e-2)
    assert np.abs(vector) == pytest.approx(np.abs(dense), abs=1e-2)


@pytest.mark.parametrize("place", ["folder", "file", "server"])
def test_the_python_recipes_give_a_words_counts_and_vector(wiki, server, place):
    cs.publish(wiki, "public.zarr", include=["text", "spellings"])
    opening = {
        "folder": OPENING,
        "file": '"work.h5", engine="h5netcdf"',
        "server": f'"{server.url}/public.zarr", engine="zarr"',
    }
    program, found = "".join(recipes("python")), {}
    assert OPENING in program
    exec(program.replace(OPENING, opening[place]), found)
    with found["tree"]:
        assert_is_ship(wiki, found["row"].to_series().to_dict(), found["vector"].values)
        assert (found["matrix"] != wiki.find_counts().to_scipy("0")).nnz == 0
        assert found["text"].split()[:12] == topical_text()[0].replace("b1", "ship").split()


def test_the_r_recipes_give_a_words_counts_and_vector(wiki):
    if not shutil.which("Rscript") or subprocess.call(["Rscript", "-e", "library(hdf5r)"]):
        pytest.skip("It takes R with hdf5r, such as Debian's r-cran-hdf5r")
    printing = 'for (part in list(names(row), row, vector)) cat(part, "\\n")'
    Path("recipes.R").write_text("".join(recipes("r")) + printing)
    printed = subprocess.check_output(["Rscript", "recipes.R"], encoding="utf-8")
    contexts, counts, vector = map(str.split, printed.splitlines())
    row = dict(zip(contexts, map(int, counts), strict=True))
    assert_is_ship(wiki, row, list(map(float, vector)))


def test_xarray_shows_the_same_in_an_hdf5_copy_as_in_its_store():
    cs.copy(ARCHIVE / "format1-every-kind.h5", "work.zarr")
    cs.copy("work.zarr", "work.h5")
    tree = xr.open_datatree("work.zarr", engine="zarr", consolidated=False)
    with xr.open_datatree("work.h5", engine="h5netcdf") as copied:
        assert sorted(copied.groups) == sorted(tree.groups)
        assert (list(copied.variables), list(copied.attrs)) == (["corpusstore"], ["zarr.json"])
        assert len(tree.leaves) == 16
        for result in tree.leaves:
            xr.testing.assert_identical(copied[result.path].to_dataset(), result.to_dataset())
    with h5py.File("work.h5") as file:
        for result in tree.leaves:
            for name, array in zarr.open_group(f"work.zarr{result.path}", mode="r").arrays():
                assert file[result.path][name].chunks == array.chunks


def test_only_a_published_store_has_consolidated_metadata(halves):
    cs.publish(halves, "public", include=["text"])
    cs.publish(halves, "public", replace=True)
    cs.copy("public", "copy")
    tree = xr.open_datatree("public", engine="zarr", consolidated=True)
    assert sorted(result.kind for result in tree.leaves) == ["counts", "factors"]
    assert "consolidated" not in Path("copy/zarr.json").read_text()


@pytest.mark.filterwarnings("ignore:Consolidated metadata is currently not part")
@pytest.mark.filterwarnings("ignore:Object at .* is not recognized")
def test_the_consolidated_metadata_is_what_zarr_would_write(halves):
    cs.publish(halves, "public", include=["text"])
    ours = zarr.open_group("public", mode="r", use_consolidated=True).metadata
    theirs = zarr.consolidate_metadata("public").metadata
    assert ours.consolidated_metadata.flattened_metadata
    assert ours.consolidated_metadata.to_dict() == theirs.consolidated_metadata.to_dict()
