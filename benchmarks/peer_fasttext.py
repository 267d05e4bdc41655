"""Train fastText's skip-gram at its defaults on a tokenised text, and save a word2vec file.

Usage: python peer_fasttext.py TOKENS.txt|MODEL.bin OUT.bin WORKERS [TASK...]

A saved model is loaded in place of training. The words of the task files get vectors too, from
their letters if the text lacks them.
"""

import sys
from pathlib import Path

import fasttext

if __name__ == "__main__":
    source, out, workers, *tasks = sys.argv[1:]
    if source.endswith(".bin"):
        model = fasttext.load_model(source)
    else:
        model = fasttext.train_unsupervised(source, model="skipgram", thread=int(workers))
    asked = (word for task in tasks for word in Path(task).read_text("utf-8").lower().split())
    words = dict.fromkeys([*model.words, *asked])
    with Path(out).open("wb") as file:
        file.write(f"{len(words)} {model.get_dimension()}\n".encode())
        for word in words:
            file.write(f"{word} ".encode() + model[word].astype("<f4").tobytes() + b"\n")
