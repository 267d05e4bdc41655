"""From a folder of text files to the thirty best phrases, with gensim's Phrases.

Usage: python peer_phrases.py FOLDER MIN_COUNT

This is one pass, which joins two words with any connecting words between them. Longer phrases
would take gensim a second pass.
"""

import re
import sys
from pathlib import Path

from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases

# This is several times as fast as gensim's own `simple_preprocess`.
WORD = re.compile(r"[\w']+")

if __name__ == "__main__":
    folder, min_count = sys.argv[1:]
    texts = (path.read_text("utf-8").lower() for path in sorted(Path(folder).iterdir()))
    model = Phrases(
        (WORD.findall(line) for text in texts for line in text.splitlines()),
        min_count=int(min_count),
        threshold=0.5,
        scoring="npmi",
        connector_words=ENGLISH_CONNECTOR_WORDS,
    )
    scores = model.export_phrases()
    print("phrase", *sorted(scores, key=scores.get, reverse=True)[:30], sep="\n")
