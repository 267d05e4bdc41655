"""Mistakes in naming a store, and in copying, publishing and removing results."""

from advice.actions import damage, key_from_ls, lose, serve
from advice.following import Case, Cure

COUNT = "ingest pets.txt && count pets"
SPECTRUM = "build topics.txt && spectrum"

CASES = [
    Case(
        "ingest pets.txt --store ftp:// ",
        "A store is a folder, an HDF5 file, s3://BUCKET/PATH or an http(s) address; give "
        "«--store» one of those.",
        Cure("ingest pets.txt {0} mine && frequency cat {0} mine", frequency=[6]),
    ),
    Case(
        "ingest pets.txt --store work/mine.zarr && ingest birds.txt --store work",
        "work exists and is not a corpusstore store; give «--store» a store such as "
        "«work/mine.zarr», an empty folder or a new path.",
        Cure("ingest birds.txt {0} {1} && frequency the {0} {1}", frequency=[7, 11]),
        Cure("ingest birds.txt {0} new && frequency the {0} new", frequency=[7]),
    ),
    Case(
        "ingest pets.txt --store pets.h5",
        "An HDF5 file such as pets.h5 is written only by `«corpusstore copy»`; give «--store» a "
        "folder, and copy that afterwards.",
        Cure(
            "ingest pets.txt {1} mine && {0} mine pets.h5 && frequency cat {1} pets.h5",
            frequency=[6],
        ),
    ),
    Case(
        "ingest topics.txt && copy corpusstore.zarr 'my copy.h5' && "
        "svd topics --store 'my copy.h5'",
        "my copy.h5 is read-only; work in a copy, made with: «corpusstore copy …» FOLDER. Or give "
        "count, svd, compare or evaluate «--into» FOLDER (in Python, «store=»).",
        Cure("{0} mine && svd topics --store mine && spectrum --store mine", like=SPECTRUM),
        Cure("!! {1} mine && spectrum --store mine", like=SPECTRUM),
        Cure(
            ">>> cs.count(cs.open_store('my copy.h5').corpus('topics'), {2}'mine')",
            "contexts a0 --store mine",
            like="build topics.txt && contexts a0",
        ),
    ),
    Case(
        f"{COUNT} && catalog publish pets site && ingest birds.txt --store site/pets.zarr",
        "… is read-only; work in a copy, made with: «corpusstore copy …» FOLDER. Or give ….",
        Cure(
            "{0} mine && ingest birds.txt --store mine && "
            "frequency owl --corpus birds --store mine",
            frequency=[7],
        ),
    ),
    Case(
        [COUNT, serve, "ls --store {url}/corpusstore.zarr"],
        "… is not a published store; a server can offer what `«corpusstore catalog publish»` "
        "writes, or an HDF5 file.",
        Cure("{0} pets site && contexts cat --store {url}/site/pets.zarr", count=[6, 6]),
    ),
    # Damage
    Case(
        [COUNT, damage("pets/counts-*/data/c*"), "contexts cat"],
        "…; restore it, or delete it with `«corpusstore rm …»` and run the command that made the "
        "result again.",
        Cure("{0} && count pets && !!", count=[6, 6]),
    ),
    Case(
        [COUNT, damage("corpusstore/results/counts-*/record.json"), "contexts cat"],
        "… is damaged; restore it, or delete it with `«corpusstore rm …»` and run the command that "
        "made the result again.",
        Cure("{0} && count pets && !!", count=[6, 6]),
    ),
    Case(
        [COUNT, damage("pets/counts-*/data/c*"), "verify"],
        "Part of … is damaged; restore it, or delete it with `«corpusstore rm --damaged»` and "
        "compute those results again.",
        Cure("{0} && count pets && verify && contexts cat", count=[6, 6]),
    ),
    Case(
        [COUNT, damage("corpusstore/names/0/record.json"), "contexts cat"],
        "…/names/0 is missing or damaged; restore it, or delete it with "
        "`«corpusstore rm --damaged»` and give the corpus its name again.",
        Cure("{0} && ingest pets.txt && !!", count=[6, 6]),
    ),
    Case(
        [COUNT, "ingest birds.txt", damage("corpusstore/names/0/record.json"), "rm birds"],
        "A name in … is damaged, so what is in use cannot be told; restore it, or delete it with "
        "`«corpusstore rm --damaged»` and give the corpus its name again.",
        Cure("{0} && ingest pets.txt && !! && ls", corpus=["pets", "pets"]),
    ),
    Case(
        [
            "ingest pets.txt && ingest birds.txt",
            key_from_ls(corpus="birds"),
            lose("corpusstore/names/1"),
            "verify",
        ],
        "Some results in … have no name, as after an unfinished copy; run the command that made "
        "them again, or «rm» them by key.",
        Cure("ingest birds.txt && !! && ls", corpus=["birds", "pets"]),
        Cure("{0} {key} && !! && ls", corpus=["pets"]),
    ),
    # Removing
    Case(
        f"{COUNT} && ingest birds.txt && rm pets",
        "Nothing was deleted; answer y, or add «--yes».",
        Cure("!! && ls", corpus=["birds"]),
        Cure("!! {0} && ls", corpus=["birds"]),
    ),
    Case(
        [
            "ingest pets.txt && ingest birds.txt --name pets --replace && count pets",
            damage("pets/counts-*/data/c*"),
            "rm",
        ],
        "Give a name or a key to remove, or «--superseded» or «--damaged».",
        Cure("!! {0} && ls", kind=["corpus", "counts"], status=["current", "current"]),
        Cure("!! {1} && ls", kind=["corpus", "corpus"]),
    ),
    Case(
        "ingest pets.txt --store 'my work' && rm pest --store 'my work'",
        "my work has no corpus or result 'pest'; give a name or a key from: «corpusstore ls …»",
        Cure("{0}", corpus=["pets"]),
    ),
    Case(
        f"{COUNT} && >>> cs.remove(store, 'pets')",
        "These were derived from it: counts …; add «derived=True» to remove them too, or "
        "«derived=False» to keep them.",
        Cure(">>> cs.remove(store, 'pets', {0}) && ls", kind=[]),
        Cure(">>> cs.remove(store, 'pets', {1}) && ls", kind=["counts"]),
    ),
    # Publishing
    Case(
        "ingest pets.txt --store 'my work' && catalog publish pets site --store 'my work'",
        "No counts or vectors were chosen; choose a corpus by its name, and if it has none, make "
        "them with: «corpusstore count» NAME «…»",
        Cure("{0} pets {1} && !! && contexts cat --store site/pets.zarr", count=[6, 6]),
    ),
    Case(
        f"{COUNT} && build birds.txt && catalog publish mine site",
        "Say what to publish, with «--corpus»: «…», «…».",
        Cure("!! {0} {1} && contexts the --store site/mine.zarr", count=[7, 7]),
        Cure("!! {0} {2} && contexts cat --store site/mine.zarr", count=[6, 6]),
    ),
    Case(
        f"{COUNT} && >>> cs.publish(store, 'public') && "
        ">>> cs.publish(store, 'public', include='text')",
        "public has been published before; add --«replace» to publish it anew.",
        Cure(
            ">>> cs.publish(store, 'public', include='text', {0}=True)",
            "frequency cow --store public",
            frequency=[1],
        ),
    ),
    Case(
        "ingest pets.jsonl && count pets && catalog publish pets site --include spellings",
        "Spellings are part of the text; add «--include text».",
        Cure("!! {0} && frequency cow --store site/pets.zarr", frequency=[1]),
    ),
    Case(
        "ingest pets.jsonl && count pets && catalog publish pets site --include text && "
        "copy site/pets.zarr 'my copy' && copy corpusstore.zarr 'my copy'",
        "my copy has only the published part of …; remove that first, with: «corpusstore rm … "
        "--keep-derived …»",
        Cure("{0} && !! && concordance cow --store 'my copy'", year=["2003"]),
    ),
    Case(
        "ingest pets.jsonl && count pets --where pet=cat && "
        "catalog publish pets site --include text"
        " && concordance cat --near sat --store site/pets.zarr",
        "These counts were published without their metadata, --where or word lists, so their text "
        "cannot be read as they read it; use the store that they were made in.",
        Cure("concordance cat --near sat", weight=[1] * 6),
    ),
    Case(
        "build topics.txt --stop-contexts the.txt && catalog publish topics site && "
        "similarity a0 a1 --explain --store site/topics.zarr",
        "… lacks the --stop-contexts list of topics's vectors; use the store in which they were "
        "made.",
        Cure(
            "similarity a0 a1 --explain",
            like="build topics.txt --stop-contexts the.txt && similarity a0 a1 --explain",
        ),
    ),
]
