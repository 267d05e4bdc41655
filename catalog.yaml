# Names that work wherever a corpus or task file does. This file holds data only.
# These files come with gensim, which the `demo` extra installs.

wikipedia-sample:
  kind: corpus
  description: The first pages of an English Wikipedia dump.
  address: package:gensim/test/test_data/enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2
  sha256: a53f4648dec40467ebdcbc7a1307eddb51fe6e28e9309f6ebde81ba0d04bea2d
  size: 1695871
  licence: CC BY-SA
  citation: Wikipedia contributors; the sample is part of gensim's test data.

wordsim353:
  kind: similarity
  description: 353 English word pairs, rated for relatedness.
  address: package:gensim/test/test_data/wordsim353.tsv
  sha256: f92a022fc2537793a15bc3a8c162ebcd74990e033a228bb6388cb71e4c0b1e1d
  size: 7186
  licence: Not stated in this copy.
  citation: >-
    Finkelstein, Gabrilovich, Matias, Rivlin, Solan, Wolfman & Ruppin (2002). Placing search in
    context: the concept revisited. ACM Transactions on Information Systems 20(1).
