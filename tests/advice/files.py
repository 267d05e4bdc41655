"""The files that many cases use. They are small enough to work out answers by hand."""

import json

from reference import topical_text

# 36 tokens: the 11, sat 7, cat 6, dog 5, ran 5, a 1 and cow 1.
PETS = [
    *[{"text": "the cat sat", "pet": "cat", "year": 1991}] * 6,
    *[{"text": "the dog ran", "pet": "dog", "year": 2002}] * 5,
    {"text": "a cow sat", "pet": "cow", "year": 2003},
]
# Words of one topic, such as a0 to a9, share their contexts, so tasks on topics score 1.
TOPICS = topical_text(lines=960)


def lines(rows):
    return "".join(f"{row}\n" for row in rows)


def json_lines(records):
    return lines(map(json.dumps, records))


FILES = {
    "pets.txt": lines(each["text"] for each in PETS),
    "pets.jsonl": json_lines(PETS),
    "birds.txt": "the owl flew\n" * 7,
    "topics.txt": lines(TOPICS),
    "topics.jsonl": json_lines(
        {"text": text, "half": "early" if number < 480 else "late"}
        for number, text in enumerate(TOPICS)
    ),
    "others.txt": lines(topical_text(lines=960, seed=1)),
    # Google Books' bigrams, with their years, counts and volumes.
    "grams.txt": "the cat\t1991\t6\t1\nthe dog\t1991\t2\t1\nthe dog\t2002\t5\t1\n",
    "the.txt": "the\n",
    "cat.txt": "cat\n",
    "few.txt": "a0\na1\nb0\nb1\n",
    "choices.txt": "a0 | a1 | b0 | c0\nb1 | b2 | c1 | d1\nc2 | c3 | d2 | a2\n",
    # The last question has a word that no corpus holds.
    "harder.txt": "a0 | a1 | b0\nb1 | b2 | c1\nc2 | c3 | d2\nzebra | d3 | a3\n",
    # The cosine of cat and dog is 3/5.
    "glove.txt": "cat 1 0\ndog 3 4\nowl 0 1\n",
    "cells.csv": "target,context,count\ncat,sat,6\ndog,ran,5\n",
}
