"""Mistakes in giving text to `ingest`."""

from advice.files import json_lines
from advice.following import Case, Cure

VERTICAL = "<text>\n<s>\nCats\tNNS\tcat\nsat\tVBD\tsit\n</s>\n</text>\n"
LETTERS = {"letters/a.txt": "the cat sat\n", "letters/b.txt": "the cat saw the dog\n"}
AUTHORS = LETTERS | {"authors.csv": "file,author\na.txt,Ann\nb.txt,Bo\n"}
BY_AUTHOR = Cure("ingest letters --metadata authors.csv && concordance cat", author=["Ann", "Bo"])

CASES = [
    Case(
        "ingest old.txt",
        "old.txt is not valid utf-8 near …. A byte-order mark, a format's own declaration or else "
        "«--encoding» decides how a file is read; save it as UTF-8, or name its encoding (such as "
        "«cp1252»).",
        Cure("!! {0} {1} && frequency café", frequency=[1]),
        files={"old.txt": "café noir\n".encode("cp1252")},
    ),
    Case(
        "ingest wide.txt",
        "wide.txt holds NUL bytes, so it is not plain text; leave it out, unpack it if it is "
        "compressed, or add «--encoding utf-16-le» if it is UTF-16.",
        Cure("!! {0} && frequency cat", frequency=[1]),
        files={"wide.txt": "the cat\n".encode("utf-16-le")},
    ),
    Case(
        "ingest old.csv",
        "old.csv, line 3: this is not valid utf-8; name its «--encoding», or add «--skip-bad».",
        Cure("!! {0} cp1252 && frequency café noir", frequency=[1, 2]),
        Cure("!! {1} && frequency café noir", frequency=[0, 1]),
        files={"old.csv": "text,id\nchat noir,1\ncafé noir,2\n".encode("cp1252")},
    ),
    Case(
        "ingest old.jsonl",
        "old.jsonl, line 2: this is not valid utf-8; name its «--encoding», or add «--skip-bad».",
        Cure("!! {0} cp1252 && frequency café noir", frequency=[1, 2]),
        Cure("!! {1} && frequency café noir", frequency=[0, 1]),
        files={"old.jsonl": '{"text": "chat noir"}\n{"text": "café noir"}\n'.encode("cp1252")},
    ),
    Case(
        "ingest wide.jsonl",
        "wide.jsonl, line 1: …; add «--encoding» if it is UTF-16, or add «--skip-bad».",
        Cure("!! {0} utf-16-le && frequency cat", frequency=[1]),
        Cure("ingest wide.jsonl pets.jsonl --name all {1} && frequency cat", frequency=[6]),
        files={"wide.jsonl": '{"text": "the cat"}\n'.encode("utf-16-le")},
    ),
    Case(
        "ingest posts.jsonl",
        "posts.jsonl has no field 'text'; name the one that holds the text with «--text-field». "
        "Its fields are: id, «body»",
        Cure("!! {0} {1} && frequency cat", frequency=[2]),
        files={"posts.jsonl": json_lines([{"id": 1, "body": "cat eats cat"}])},
    ),
    Case(
        "ingest posts.jsonl",
        "posts.jsonl, line 2: the field 'text' is not text, but …; check «--text-field», or add "
        "«--skip-bad».",
        Cure("!! {0} body && frequency cat dog", frequency=[2, 0]),
        Cure("!! {1} && frequency cat dog", frequency=[0, 1]),
        files={
            "posts.jsonl": json_lines(
                [{"text": "dog", "body": "cat"}, {"text": ["dog", "dog"], "body": "cat"}]
            )
        },
    ),
    Case(
        "ingest posts.jsonl --format tweets",
        "posts.jsonl, line 2: this is no tweet; try «--format jsonl», or add «--skip-bad».",
        Cure("ingest posts.jsonl {0} && frequency cat", frequency=[3]),
        Cure("!! {1} && frequency cat", frequency=[1]),
        files={"posts.jsonl": json_lines([{"text": "cat"}, "cat eats cat"])},
    ),
    Case(
        "ingest long.txt --format jsonl",
        "long.txt, line 1: a record is longer than the limit of 20 bytes; check «--format», or "
        "save so long a text as a plain text file.",
        Cure("ingest long.txt {0} text && frequency cat", frequency=[9]),
        files={"long.txt": "the cat " * 9},
        patch={"text.ingest_plan.LONGEST_RECORD": 20, "text.documents.LONGEST_RECORD": 20},
    ),
    Case(
        "ingest long.jsonl --memory 500MB --workers 1",
        "long.jsonl, line 1: a record is longer than the limit of … bytes; raise «--memory», or "
        "save so long a text as a plain text file.",
        Cure("ingest long.jsonl {0} 4GB --workers 1 && frequency cat", frequency=[5000]),
        files={"long.jsonl": json_lines([{"text": "the cat " * 5000}])},
        patch={"text.ingest_plan._RECORD_COPIES": 10_000},
    ),
    Case(
        "ingest 'site/*'",
        "…page.rtf is a .rtf file, for which there is no reader; save it as .docx or plain text, "
        "or leave it out with a glob such as '«*.txt»'.",
        Cure("ingest site/{0} && frequency cat", frequency=[1]),
        files={"site/notes.txt": "a cat\n", "site/page.rtf": r"{\rtf1 my cat}"},
    ),
    Case(
        "ingest notes.xml",
        "notes.xml: the root element is <notes>, not <TEI> or <mediawiki>; leave the file out, or "
        "read the text of all its elements with «--format xml».",
        Cure("!! {0} && frequency cat notes", frequency=[1, 0]),
        files={"notes.xml": "<notes> the cat </notes>\n"},
    ),
    Case(
        "ingest mixed",
        "…b.vrt holds annotated text, but the input was taken for running text; leave out the "
        "other files, or add «--format vertical».",
        Cure("ingest mixed/b.vrt && frequency cats sat", frequency=[1, 1]),
        Cure("!! {0} && frequency cats sat", frequency=[1, 2]),
        files={"mixed/a.txt": "dogs\nsat\n", "mixed/b.vrt": VERTICAL},
    ),
    Case(
        "ingest tagged.vrt --form lemma",
        "--form lemma needs one column named lemma, and tagged.vrt does not name its columns; "
        "list them in order, such as «--columns word,pos,lemma».",
        Cure("!! {0} && frequency cat sit sat", frequency=[1, 1, 0]),
        files={"tagged.vrt": VERTICAL},
    ),
    Case(
        "ingest tagged.vrt --columns word,pos,lemma",
        "tagged.vrt, line 7: …; check «--columns», mend the line, or add «--skip-bad».",
        Cure("ingest tagged.vrt {0} word,pos && frequency cats dogs", frequency=[1, 1]),
        Cure("!! {1} && frequency cats dogs", frequency=[1, 0]),
        files={"tagged.vrt": VERTICAL + "dogs\tNNS\n"},
    ),
    Case(
        "ingest bare.conllup --form lemma",
        "--form lemma needs one column named lemma, and bare.conllup has none; choose another "
        "«--form».",
        Cure("ingest bare.conllup {0} word && frequency cats", frequency=[1]),
        files={"bare.conllup": "# global.columns = ID FORM\n1\tCats\n2\tsat\n\n"},
    ),
    Case(
        "ingest verbs.txt --form lemma",
        "--form lemma needs annotated text, not running text; «count» with «--lemmatise».",
        Cure(
            "ingest verbs.txt && {0} verbs {1} en --min-count 1 && contexts cat {1} en"
            " --min-pairs 1",
            context=["sing"],
            count=[2],
        ),
        files={"verbs.txt": "cats sang\ncat sings\n"},
    ),
    Case(
        "ingest grams.txt --format web1t",
        "grams.txt, line 1: …; check «--format», mend the line, or add «--skip-bad».",
        Cure(
            "ingest grams.txt {0} google-books && count grams --window 1 && contexts cat", count=[6]
        ),
        Cure("!! {1} web.txt --name all && count all --window 1 && contexts cat", count=[9]),
        files={"web.txt": "the cat\t9\n"},
    ),
    Case(
        "ingest grams.txt --format google-books --drop-duplicates",
        "--drop-duplicates does not apply to n-grams; leave it out.",
        Cure(
            "ingest grams.txt --format google-books && count grams --window 1 && contexts dog",
            count=[7],
        ),
    ),
    Case(
        "ingest brown.txt",
        "brown.txt is not prose, but looks like words with tags joined to them; read it with "
        "«--format tagged», or count all of it as words with «--format text».",
        Cure("!! {0} && frequency cat nn", frequency=[1, 0]),
        Cure("!! {1} && frequency cat nn", frequency=[1, 1]),
        files={"brown.txt": "The/at cat/nn sat/vbd ./.\n"},
    ),
    Case(
        "ingest tagged.csv",
        "tagged.csv holds words with tags joined to them, which would be counted; save its texts "
        "as a text file and read that with «--format tagged», or keep each word with its tag with "
        "«--tokens whitespace».",
        Cure("ingest tagged.txt {0} && frequency cat nn", frequency=[1, 0]),
        Cure("!! {1} && frequency cat_nn nn", frequency=[1, 0]),
        files={"tagged.csv": "id,text\n1,A_DT cat_NN ._.\n", "tagged.txt": "A_DT cat_NN ._.\n"},
    ),
    Case(
        "ingest tokens.txt",
        "tokens.txt is not prose, but looks like a token and its tags on each line; read it with "
        "«--format vertical --columns word,pos,lemma», or count all of it as words with "
        "«--format text».",
        Cure("!! {0} --form lemma && frequency cat nns", frequency=[1, 0]),
        Cure("!! {1} && frequency cat nns", frequency=[1, 1]),
        files={"tokens.txt": "The\tDT\tthe\nCats\tNNS\tcat\nsat\tVBD\tsit\n"},
    ),
    Case(
        "ingest lines.txt --format id-text --columns id,body",
        "One column of lines.txt must be named text, as in «--columns id,text».",
        Cure("ingest lines.txt --format id-text {0} && frequency cat", frequency=[1]),
        files={"lines.txt": "1\tthe cat\n"},
    ),
    Case(
        "ingest lines.txt --text-field body",
        "--text-field does not apply to the format text; leave it out, or name the right "
        "«--format».",
        Cure("ingest lines.txt && frequency cat body", frequency=[1, 1]),
        Cure("!! {0} csv && frequency cat body", frequency=[1, 0]),
        files={"lines.txt": "My posts\n\nid,body\n1,the cat\n"},
    ),
    Case(
        "ingest faces.txt",
        "The input holds no words; check the files, or try «--tokens».",
        Cure("!! {0} whitespace && frequency ':)'", frequency=[2]),
        files={"faces.txt": ":) :( :)\n"},
    ),
    Case(
        "ingest pets.txt --require-count 1",
        "--require-count needs a list; add «--require-words».",
        Cure("!! {0} cat.txt && frequency the dog", frequency=[6, 0]),
    ),
    Case(
        "ingest letters --metadata tables",
        "--metadata takes one file; join the tables first.",
        BY_AUTHOR,
        files=AUTHORS
        | {"tables/a.csv": "file,author\na.txt,Ann\n", "tables/b.csv": "file,author\nb.txt,Bo\n"},
    ),
    Case(
        "ingest letters --metadata authors.json",
        "--metadata reads CSV, TSV and XLSX; save authors.json as one of those.",
        BY_AUTHOR,
        files=AUTHORS | {"authors.json": '[{"file": "a.txt", "author": "Ann"}]'},
    ),
    Case(
        "ingest letters --metadata wide.csv",
        "wide.csv is too large a table for --metadata; leave out columns, or put the text and "
        "its fields into JSON Lines.",
        BY_AUTHOR,
        files=AUTHORS | {"wide.csv": f"file,author,note\na.txt,Ann,{'x' * 1000}\nb.txt,Bo,\n"},
        patch={"text.joins.LARGEST_TABLE": 1000},
    ),
    Case(
        "ingest letters --metadata empty.csv",
        "empty.csv has no rows; --metadata needs a header and a row a file.",
        BY_AUTHOR,
        files=AUTHORS | {"empty.csv": "file,author\n"},
    ),
    Case(
        "ingest letters --metadata people.csv",
        "No column of people.csv names any input, such as …; give --metadata a table with a "
        "column of file names.",
        BY_AUTHOR,
        files=AUTHORS | {"people.csv": "author,born\nAnn,1970\nBo,1980\n"},
    ),
    Case(
        "ingest pets.txt --name a:b",
        "'a:b' cannot name a corpus; give a printable «--name», without a colon.",
        Cure("ingest pets.txt {0} a-b && frequency cat --corpus a-b", frequency=[6]),
    ),
    Case(
        "ingest pets.txt && ingest birds.txt --name pets",
        "The name 'pets' already stands for other content in …; choose another «--name», or add "
        "«--replace» to move it.",
        Cure("ingest birds.txt {0} birds && frequency the", frequency=[7, 11]),
        Cure("!! {1} && frequency the", frequency=[7]),
    ),
    Case(
        "ingest pets.txt && >>> cs.ingest(store, iter(['the owl flew']), name='pets')",
        "The name 'pets' already stands for other content in …, so this text is stored as '«…»'; "
        "use that name, or add --«replace» to move 'pets'.",
        Cure("frequency the --corpus {0}", frequency=[1]),
        Cure(
            ">>> cs.ingest(store, iter(['the owl flew']), name='pets', {1}=True)",
            "frequency the --corpus pets",
            frequency=[1],
        ),
    ),
]
