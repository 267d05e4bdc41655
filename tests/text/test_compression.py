import gzip
import io
from pathlib import Path

import pytest
from reference import segments_of

import corpusstore as cs
from corpusstore.errors import BudgetError
from corpusstore.text.compression import DECOMPRESSORS, Decompressed, zstd
from corpusstore.text.files.streams import window_bytes


def streamed(text, window_log):
    """As from a pipe, where the writer does not know the size."""
    writer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: window_log})
    return writer.compress(text) + writer.flush()


def test_zstandard_with_a_long_window_is_read(store):
    Path("a.txt.zst").write_bytes(streamed(b"a b", 28))
    assert segments_of(cs.ingest(store, "a.txt.zst")) == [["a", "b"]]
    with pytest.raises(BudgetError, match="Reading text needs more memory"):
        cs.ingest("other", "a.txt.zst", memory="600MB")


@pytest.mark.parametrize(
    ("content", "window"),
    [(streamed(b"a", 28), 1 << 28), (zstd.compress(b"a" * 999), 999), (b"damaged", 0), (b"", 0)],
    ids=["stream", "whole", "damaged", "empty"],
)
def test_the_window_is_known_from_the_header(tmp_path, content, window):
    (tmp_path / "a.zst").write_bytes(content)
    assert window_bytes(str(tmp_path / "a.zst")) == window


@pytest.mark.parametrize("inside", range(1, 20, 3))
def test_a_gzip_header_may_lie_across_two_reads(inside):
    with gzip.GzipFile("name.txt", "wb", fileobj=(second := io.BytesIO())) as member:
        member.write(b"two")
    content = gzip.compress(b"one ").ljust((1 << 18) - inside, b"\0") + second.getvalue()
    assert Decompressed(DECOMPRESSORS[".gz"](io.BytesIO(content)), False).read() == b"one two"


def test_a_gzip_shard_of_no_bytes_is_empty_but_one_of_zeros_is_damaged(store):
    Path("a.txt.gz").write_bytes(gzip.compress(b"a b"))
    Path("b.txt.gz").touch()
    assert segments_of(cs.ingest(store, "*.gz", name="shards")) == [["a", "b"]]
    Path("b.txt.gz").write_bytes(bytes(99))
    with pytest.raises(cs.errors.InputError, match="cut short"):
        cs.ingest(store, "*.gz", name="zeros")
