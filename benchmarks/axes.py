"""Are `axis` and `weat` by split free of size bias, and do their intervals cover?

    python benchmarks/axes.py STORE

STORE holds a build of the addresses. They are dealt at random into splits of 6, 12 and 48, whose
true value is the whole corpus's. It exits with an error if a mean is off by a fifth of the splits'
standard deviation, or if intervals cover under 90%.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

import corpusstore as cs
from corpusstore.queries.axes import positions
from corpusstore.queries.poles import Contrast
from corpusstore.queries.shared_splits import SharedSplits
from corpusstore.queries.weat import in_shared_splits
from corpusstore.vectors.split_uses import TextUses

X, Y = "family,home,children,school,health,education", "army,navy,war,fleet,troops,military"
A, B = "love,care,help,life", "force,attack,enemy,arms"
SPLITS = 240


def main(store: str) -> None:
    vectors, random = cs.open_store(store).find_vectors(), np.random.default_rng(0)
    uses, spaces, is_missed = vectors.uses(), [vectors.pooled], False
    placed = vectors.grouped(split_by="year").shared.placed()
    targets = Contrast.of(vectors.labels, spaces, {"X": X, "Y": Y})
    poles = Contrast.of(vectors.labels, spaces, {"A": A, "B": B})
    words, documents = f"{X},{Y}".split(","), len(uses.groups.units)
    for size in (6, 12, 48):
        count, records = documents // size, {"position": [], "effect_size": []}
        for _ in range(SPLITS // count):
            # The documents that are left over make a last split, which is not asked about.
            splits = random.permutation(documents) // size
            groups = replace(uses.groups, labels=list(map(str, range(count + 1))), splits=splits)
            shared = SharedSplits(placed[:count], TextUses(replace(uses, groups=groups)), *spaces)
            records["position"] += positions(vectors.labels, spaces, shared, words, poles, True)
            records["effect_size"] += in_shared_splits(shared, targets, poles)
        for name, found in records.items():
            table = pd.DataFrame(found)
            errors, bounded = table[name] - table.overall, table.dropna(subset="low")
            bias = errors.mean() / errors.std()
            coverage = bounded.overall.between(bounded.low, bounded.high).mean()
            is_missed |= abs(bias) > 0.2 or coverage < 0.9
            print(f"{size:>3} documents  {name:<12} bias {bias:+.2f} SD  coverage {coverage:.1%}")
    sys.exit("A target was missed." if is_missed else 0)


if __name__ == "__main__":
    main(sys.argv[1])
