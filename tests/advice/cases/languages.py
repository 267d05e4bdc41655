"""Mistakes with `--language`, and with what it brings."""

from advice.following import Case, Cure

CASES = [
    Case(
        "ingest pets.txt --language french",
        "There are no rules for «--language» 'french'; give a code such as «fr», de or zh, "
        "or leave it out, since any script is read without it.",
        Cure("ingest pets.txt {0} {1}", tokens=[36]),
        Cure("ingest pets.txt", tokens=[36]),
    ),
    Case(
        "build pets.txt --delete auto",
        "--delete auto goes by the corpus's language, and none was given; "
        "read the text with «--language» and a code such as «en» or de.",
        Cure("!! {0} {1} && contexts cat --measure count", context=["sat"]),
    ),
    Case(
        "ingest pets.txt --language zh && count pets --stem auto",
        "There is no stemmer for the language zh; leave out --stem.",
        Cure("count pets", tokens=[36]),
    ),
]
