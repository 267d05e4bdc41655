"""Mistakes in the options of `count` and `svd`."""

from advice.actions import define
from advice.files import PETS, json_lines, lines
from advice.following import Case, Cure
from reference import topical_text

from corpusstore.settings import CountSettings

# How often each word stands beside "the", the commonest first.
BESIDE_THE = "contexts the --measure count --min-pairs 1"
GRAMS = "ingest grams.txt --format google-books"
# Too many words for the exact solver, unless the rank is high.
WIDE = {"wide.txt": lines(topical_text([f"t{n}x" for n in range(150)], 3000))}
FIRST_VALUE = ">>> round(store.find_vectors().factors.singular_values().singular_value[0], 1)"
EXACT = ["build wide.txt --rank 350", FIRST_VALUE]

CASES = [
    Case(
        "ingest pets.txt && count pets --window 0",
        "«--window» must be a whole number from «1» to 1,000, not '0'.",
        Cure("count pets {0} {1}", BESIDE_THE, context=["cat", "dog"], count=[6, 5]),
    ),
    Case(
        "ingest pets.txt && count pets --min-count 20",
        "No word occurs 20 times (the commonest has «11»); lower «--min-count».",
        Cure("count pets {1} {0}", targets=[1]),
    ),
    Case(
        "ingest pets.txt && count pets --shuffle",
        "--shuffle deals segments out to splits, so it needs «--splits» N.",
        Cure("!! {0} 2", splits=[2], tokens=[36]),
    ),
    Case(
        "ingest pets.txt && count pets --seed 1",
        "--seed is the seed of «--shuffle», «--sample» or «--subsample»; add one of them.",
        Cure("!! {0} --splits 2", splits=[2], tokens=[36]),
        Cure("!! {1} 30", tokens=[30]),
        Cure("!! {2} 1 --window 1", BESIDE_THE, count=[6, 5]),
    ),
    Case(
        "ingest pets.jsonl && count pets --splits 2 --split-by pet",
        "«--splits» and «--split-by» both make splits; give one of them.",
        Cure("count pets {0} 2", splits=[2]),
        Cure("count pets {1} pet", splits=[3]),
    ),
    Case(
        "ingest pets.txt && count pets --splits 40",
        "The corpus has only 36 tokens; use fewer «--splits».",
        Cure("count pets {0} 2 --window 1", BESIDE_THE, context=["cat", "dog"], split=["0", "1"]),
    ),
    Case(
        "ingest pets.txt && count pets --sample 40",
        "--sample is more than the «36» tokens that there are.",
        Cure("count pets --sample {0} --window 1", BESIDE_THE, count=[6, 5]),
    ),
    Case(
        "ingest pets.txt && count pets --stem porter --lemmatise en",
        "«--stem» and «--lemmatise» both change the words; give one of them.",
        Cure("count pets {0} porter && contexts dog --measure count", context=["the", "ran"]),
        Cure("count pets {1} en && contexts dog --measure count", context=["the", "run"]),
    ),
    Case(
        "ingest pets.txt && count pets --stem en-GB",
        "«--stem» must be one of …, «english», ….",
        Cure("count pets {0} {1} --window 1 && contexts cats --measure count", count=[6, 6]),
    ),
    Case(
        "ingest pets.txt && count pets --lemmatise english",
        "There is no dictionary for «--lemmatise» english; give a code such as «en», de or ru.",
        Cure("count pets {0} {1} && contexts dog --measure count", context=["the", "run"]),
    ),
    Case(
        "ingest pets.txt && count pets --delete few.txt",
        "No word of the «--delete» list is in the corpus; check it.",
        Cure("count pets {0} cat.txt --window 1", BESIDE_THE, context=["sat", "dog"], count=[6, 5]),
    ),
    Case(
        "ingest pets.txt && count pets --phrases phrases.txt",
        "No phrase of the «--phrases» list is in the corpus; check it.",
        Cure("count pets {0} mended.txt", BESIDE_THE, context=["cat sat", "dog", "ran"]),
        files={"phrases.txt": "sat cat\n", "mended.txt": "cat sat\n"},
    ),
    Case(
        "ingest pets.txt && catalog publish pets site --include text && "
        "count pets --phrases phrases.txt --store site/pets.zarr --into mine",
        "This text was published without its punctuation, at which «--phrases» must stop; "
        "use the store that it was ingested into.",
        Cure("count pets {0} phrases.txt", BESIDE_THE, context=["cat sat", "dog", "ran"]),
        files={"phrases.txt": "cat sat\n"},
    ),
    Case(
        "import glove.txt && phrases --min-frequency 6",
        "Phrases are found in a text, and … has none; add one with: «corpusstore ingest» FILE...",
        Cure("{0} pets.txt && !!", phrase=["cat sat"]),
    ),
    Case(
        "ingest pets.txt && count pets && contexts cat --stop-contexts few.txt",
        "No word of the «--stop-contexts» list is a context; check it.",
        Cure("contexts cat {0} the.txt", context=["sat"], count=[6]),
    ),
    Case(
        "ingest pets.txt && count pets && contexts cat --measure count --shift 2",
        "--shift applies to ppmi, not count; leave it out.",
        Cure("contexts cat --measure count", value=[6, 6]),
    ),
    Case(
        "ingest pets.txt && count pets && contexts cat --measure count --smoothing 0.75",
        "--smoothing does not apply to count; leave it out.",
        Cure("contexts cat --measure count", value=[6, 6]),
    ),
    # Metadata
    Case(
        "ingest pets.jsonl && count pets --where year=1900..1950",
        "No document with text meets «--where» 'year=1900..1950'; widen it.",
        Cure("count pets {0} year=1900..2000", tokens=[18]),
    ),
    Case(
        "ingest pets.jsonl && ingest new.jsonl && count pets new --where year=1900..2000",
        "«--where» 'year=1900..2000' leaves nothing of one corpus; widen it.",
        Cure("count pets new {0} year=1900..2020", tokens=[72]),
        files={"new.jsonl": json_lines([{"text": "the owl flew", "year": 2020}] * 12)},
    ),
    Case(
        "ingest pets.jsonl && count pets --where 'year>2000,pet=dog'",
        "--where compares year with '2000,pet=dog', which is not a number or a date; to join "
        "conditions, put «;» between them.",
        Cure("count pets --where 'year>2000{0}pet=dog'", tokens=[15]),
    ),
    Case(
        "ingest pets.jsonl && count pets --where dog",
        "«--where» must be conditions such as genre=poetry, genre!=drama or «year=1850..1899», or "
        "none, not 'dog'.",
        Cure("count pets {0} pet=dog", tokens=[15]),
        Cure("count pets {0} pet!=dog", tokens=[21]),
        Cure("ingest old.jsonl && count old {0} {1}", tokens=[15]),
        files={"old.jsonl": json_lines([*PETS, *[{"text": "the old owl", "year": 1899}] * 5])},
    ),
    Case(
        "ingest dated.jsonl && count dated --split-by year:10",
        "The year '«unknown»' …; mend it, or leave its documents out with «--where» "
        "'«year!=»VALUE'.",
        Cure("!! {1} {2}{0}", tokens=[36], splits=[2]),
        files={"dated.jsonl": json_lines([*PETS, {"text": "the end", "year": "unknown"}])},
    ),
    Case(
        "ingest days.jsonl && count days --split-by date",
        "--split-by date gives over 2 splits; use bins, as in «year:10» or «date:month», or choose "
        "some values with «--where».",
        Cure("count days --split-by {0} && contexts the", split=["1990-1999", "2000-2009"]),
        Cure("count days --split-by {1} && contexts the", split=["1991-05", "2002-06"]),
        Cure("!! {2} year=2002 && contexts the", split=["2002-06-01", "2002-06-02"]),
        files={
            "days.jsonl": json_lines(
                {"text": "the cat\n" * 5, "date": date, "year": date[:4]}
                for date in ("1991-05-01", "2002-06-01", "2002-06-02")
            )
        },
        patch={"matrix.count.metadata.MAX_SPLITS": 2},
    ),
    Case(
        "ingest letters && count letters --split-by author",
        "No document has the field 'author' (they have: «path»); name one of those, or add "
        "fields with «ingest --metadata» FILE «--replace».",
        Cure("count letters --split-by {0} && contexts the -n 1", split=["a.txt", "b.txt"]),
        Cure("{1} authors.csv {2} letters && !! && contexts the -n 1", split=["Ann", "Bo"]),
        files={
            "letters/a.txt": "the cat\n" * 5,
            "letters/b.txt": "the dog\n" * 5,
            "authors.csv": "file,author\na.txt,Ann\nb.txt,Bo\n",
        },
    ),
    # Hybrids and n-grams
    Case(
        "ingest pets.txt && ingest birds.txt && count pets birds --subsample 0.01",
        "--subsample would upset a hybrid's equal shares; leave it out.",
        Cure("count pets birds", tokens=[42]),
    ),
    Case(
        f"{GRAMS} && count grams --window 2",
        "--window 2 needs 3-grams, and the longest here are 2-grams; use «--window 1» or less.",
        Cure("count grams {0}", BESIDE_THE, context=["dog", "cat"], count=[7, 6]),
    ),
    Case(
        f"{GRAMS} && count grams --window 1 --splits 2",
        "--splits needs running text, not n-grams; use «--split-by year», or «--sample» with "
        "several seeds.",
        Cure("count grams --window 1 {0}", BESIDE_THE, count=[6, 2, 5]),
        Cure("count grams --window 1 {1} 10 --seed 1 --min-count 1", tokens=[10]),
    ),
    Case(
        f"{GRAMS} && count grams --window 1 --delete cat.txt",
        "--delete needs running text, not n-grams; use «--stop-contexts».",
        Cure("count grams --window 1", f"{BESIDE_THE} {{0}} cat.txt", context=["dog"], count=[7]),
    ),
    Case(
        f"{GRAMS} && count grams --window 1 --subsample 0.01",
        "--subsample needs running text, not n-grams; leave it out.",
        Cure("count grams --window 1", BESIDE_THE, count=[7, 6]),
    ),
    Case(
        f"{GRAMS} && count grams --window 1 --ngram-scaling paper --distance harmonic",
        "--ngram-scaling paper has linear weights; leave out --distance.",
        Cure("count grams --window 1 --ngram-scaling paper", BESIDE_THE, count=[7, 6]),
    ),
    # The SVD
    Case(
        "ingest topics.txt && svd topics --shift 1000",
        "Every weight is zero, so there is nothing to factorise; use more text, a lower «--shift» "
        "or another «--measure».",
        Cure("svd topics {0} 2 && spectrum", like="build topics.txt --shift 2 && spectrum"),
        Cure(
            "svd topics {1} count && spectrum", like="build topics.txt --measure count && spectrum"
        ),
    ),
    Case(
        "ingest pets.txt && svd pets --keep cow.txt",
        "No word of --keep is a target; add the list to «--include» as well.",
        Cure("!! {0} cow.txt && similarity cow cow", similarity=[1]),
        files={"cow.txt": "cow\n"},
    ),
    Case(
        "ingest topics.txt && svd topics --rank 4 --delete the@0123456789ab",
        "… is a list's label; give «--delete» the list itself.",
        Cure("svd topics --rank 4 {0} the.txt", targets=[42, 42]),
    ),
    Case(
        [define(CountSettings), ">>> CountSettings(delete='the@0123456789ab').words('delete')"],
        "The words of --delete … are not at hand; give --«delete» the list itself.",
        Cure(">>> CountSettings({0}=['the']).words('delete')", returns=("the",)),
    ),
    Case(
        "ingest wide.txt && svd wide --rank 10 --tolerance 1e-9",
        "The SVD did not reach «--tolerance» 1e-09 with … vectors; raise the tolerance, or change "
        "«--rank».",
        Cure("svd wide --rank 10 {0} 0.1", FIRST_VALUE, like=EXACT),
        Cure("svd wide {1} 350 --tolerance 1e-9", FIRST_VALUE, like=EXACT),
        files=WIDE,
        patch={"svd.lanczos.PATIENCE": 0.25},
    ),
    Case(
        "import steep.csv && svd steep --measure count --rank 2 --tolerance 1e-12",
        "The SVD reached a residual of …, not «--tolerance» 1e-12; raise the tolerance, or lower "
        "«--rank».",
        Cure("svd steep --measure count --rank 2 {0} 1e-3 && spectrum", singular_value=[2001, 1]),
        Cure(
            "svd steep --measure count {1} 1 --tolerance 1e-12 && spectrum", singular_value=[2001]
        ),
        files={"steep.csv": "a,x,1001\na,y,1000\nb,x,1000\nb,y,1001\n"},
    ),
    Case(
        ">>> cs.build(store, 'topics.txt', rank=4, dims=6)",
        "This view needs 6 components; use --rank «6» or more.",
        Cure(
            ">>> cs.build(store, 'topics.txt', rank={0}, dims=6).to_pandas().shape", returns=(43, 6)
        ),
    ),
]
