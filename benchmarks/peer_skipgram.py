"""Train gensim's skip-gram on a tokenised text and save its vectors as a word2vec file.

Usage: python peer_skipgram.py TOKENS.txt OUT.bin WORKERS
"""

import sys

from gensim.models import Word2Vec

if __name__ == "__main__":
    text, out, workers = sys.argv[1:]
    # `corpus_file` is gensim's fastest way in: its workers read the file without the GIL.
    model = Word2Vec(corpus_file=text, sg=1, vector_size=300, workers=int(workers))
    model.wv.save_word2vec_format(out, binary=True)
