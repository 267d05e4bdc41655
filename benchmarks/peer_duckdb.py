"""DuckDB's counts of a tokenised text, as Parquet files of words and of cells.

It stores only the pairs whose context follows the target, and adding the transpose is not timed.
These were the fastest of the queries that were tried. Slower ones grouped pairs of strings, joined
them to the vocabulary before grouping, kept two keys apart, folded each pair into a triangle, cast
to an ENUM of only the commonest words, or gave the commonest pairs a perfect hash table.
"""

import argparse
from contextlib import chdir
from pathlib import Path

import duckdb

# Compression and dictionaries would only slow it down.
_PARQUET = "(FORMAT parquet, COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 1)"
# Wider windows are grouped in this many passes, so that each table of pairs fits the memory.
_PASSES = 4


def rank_words(text: Path, words: int) -> str:
    return f"""
        CREATE VIEW lines AS SELECT string_split(line, ' ') AS words FROM read_csv(
            '{text}', columns = {{line: 'VARCHAR'}}, delim = '\t', quote = '', escape = '',
            header = false, auto_detect = false);
        CREATE TABLE vocabulary AS
            SELECT word, (row_number() OVER (ORDER BY count(*) DESC, word) - 1)::UINTEGER AS id
            FROM (SELECT unnest(words) AS word FROM lines) GROUP BY word;
        CREATE TABLE commonest AS SELECT *, hash(word) AS code FROM vocabulary WHERE id < {words};
        COPY (SELECT word FROM commonest ORDER BY id) TO 'words.parquet';
    """


def count_neighbours() -> str:
    """A hash is made sooner than a word's number is looked up, so only the sums are numbered."""
    return f"""
        COPY (
            WITH coded AS (SELECT list_transform(words, lambda w: hash(w)) AS codes FROM lines),
            pairs AS (SELECT unnest(codes) AS a, unnest(codes[2:]) AS b FROM coded),
            sums AS (SELECT a, b, count(*) AS n FROM pairs GROUP BY a, b)
            SELECT target.id * 65536 + context.id AS cell, n FROM sums
            JOIN commonest target ON a = target.code JOIN commonest context ON b = context.code
        ) TO 'cells.parquet' {_PARQUET};
    """


def count_windows(window: int, words: int) -> str:
    """With several pairs for each token, it pays to number the tokens first."""
    pairs = " UNION ALL ".join(
        f"SELECT unnest(ids) AS a, unnest(ids[{distance + 1}:]) AS b FROM numbered"
        for distance in range(1, window + 1)
    )
    numbering = f"""
        CREATE TYPE known AS ENUM (SELECT word FROM vocabulary ORDER BY id);
        CREATE TABLE numbered AS SELECT list_transform(
            words::known[], lambda w: least(enum_code(w), {words})::USMALLINT) AS ids FROM lines;
    """
    return numbering + "".join(
        f"""
        COPY (
            SELECT a::UINTEGER * 65536 + b AS cell, count(*) AS n FROM ({pairs})
            WHERE a & {_PASSES - 1} = {number} AND a < {words} AND b < {words} GROUP BY cell
        ) TO 'cells{number}.parquet' {_PARQUET};
        """
        for number in range(_PASSES)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("folder", type=Path, help="for the results and temporary files")
    parser.add_argument("window", type=int)
    parser.add_argument("words", type=int, help="how many of the commonest to keep, below 65,536")
    parser.add_argument("memory")
    arguments = parser.parse_args()
    text, window, words = arguments.text.resolve(), arguments.window, arguments.words
    settings = {"memory_limit": arguments.memory, "preserve_insertion_order": False}
    with chdir(arguments.folder), duckdb.connect(config=settings) as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.execute(rank_words(text, words))
        connection.execute(count_neighbours() if window == 1 else count_windows(window, words))


if __name__ == "__main__":
    main()
