"""Train gensim's skip-gram on a tokenised text and save its vectors in gensim's native format.

Usage: python peer_skipgram.py TOKENS.txt OUT.kv WORKERS
"""

import sys

from gensim.models import Word2Vec

if __name__ == "__main__":
    text, out, workers = sys.argv[1:]
    # `corpus_file` is gensim's fastest way in: its workers read the file without the GIL.
    Word2Vec(corpus_file=text, sg=1, vector_size=300, workers=int(workers)).wv.save(out)
