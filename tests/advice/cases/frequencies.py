"""Mistakes in questions about frequencies and keywords."""

from advice.following import Case, Cure

PETS = "ingest pets.jsonl"
BY_YEAR = f"{PETS} && keywords --split-by year"

CASES = [
    Case(
        f"{PETS} && frequency -n 1 --ngrams 40",
        "Each word more takes a pass over the text; give «--ngrams» 12 or less.",
        Cure("frequency -n 1 {0} 3", word=["the cat sat"]),
    ),
    Case(
        f"{PETS} && frequency the cat --ngrams 2",
        "«--ngrams» lists all n-grams; leave it out, and quote each phrase.",
        Cure("frequency 'the cat'", frequency=[6]),
        Cure("frequency {0} 2 -n 1", frequency=[6]),
    ),
    Case(
        f"{PETS} && frequency -n 1 --match-case",
        "A list holds words as the corpus does; leave out «--match-case».",
        Cure("frequency -n 1", word=["the"]),
        Cure("frequency the The {0}", frequency=[11, 0]),
    ),
    Case(
        f"{PETS} && frequency 'the c*' -n 5",
        "A list is of the single words that patterns match; leave out «-n».",
        Cure("frequency 'the c*'", frequency=[6]),
        Cure("frequency 'c*' {0} 5", word=["cat", "cow"]),
    ),
    Case(
        f"{PETS} && keywords -n 1",
        "Keywords need a text to stand against; make splits with «--split-by» FIELD, or name "
        "another corpus with «--against» NAME.",
        Cure("!! {0} year", word=["cat", "dog"]),
        Cure("ingest birds.txt && !! {1} birds", word=["sat"]),
    ),
    Case(
        f"{PETS} && keywords -n 1 --against 2002",
        "There is no corpus '2002', and the text is in one piece; name a stored corpus, or make "
        "splits with «--split-by» FIELD.",
        Cure("!! {0} year", word=["sat"]),
    ),
    Case(
        f"{BY_YEAR} --split 2002 --against 2002",
        "A split has no keywords against itself; give «--against» one of: «1991», 2003.",
        Cure("keywords --split-by year --split 2002 {0} {1}", word=["dog", "ran"]),
    ),
    Case(
        f"{PETS} && >>> cs.keywords(store, split_by='year', sort='chi')",
        "Give «--sort» one of: keyness, «log-ratio», log-likelihood, simple-maths.",
        Cure("keywords --split-by year -n 1 {0} {1}", word=["cat", "dog"]),
    ),
]
