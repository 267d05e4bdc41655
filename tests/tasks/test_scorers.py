from itertools import product

import numpy as np
import pytest
from scipy.stats import binomtest, spearmanr

from corpusstore.errors import SettingError
from corpusstore.tasks import clustering
from corpusstore.tasks.sweeps import score_arrays
from corpusstore.tasks.task import Task

WORDS = [f"w{i:03}" for i in range(200)]
GROUPS = np.arange(200) // 10
ONE_EACH = [[word] for word in WORDS]
PAIRS = np.reshape(WORDS, (-1, 2)).tolist()
TASKS = [
    Task.of(
        "choice", "choice", [[WORDS[(i + j) % 200] for j in (0, 1, 30, 61, 92)] for i in range(200)]
    ),
    Task.of("distance", "distance", [*PAIRS, [WORDS[0], WORDS[5]]]),
    Task.of("categorisation", "categorisation", [*ONE_EACH, [WORDS[0]]], [*GROUPS, 7]),
    Task.of("similarity", "similarity", PAIRS, np.arange(100) % 7),
    Task.of("direct", "clustering", ONE_EACH, GROUPS, clustering="direct"),
    Task.of("bisection", "clustering", ONE_EACH, GROUPS, clustering="bisection"),
]


def cosine(x, y):
    return x @ y / np.sqrt((x @ x) * (y @ y))


def naive(task, vectors):
    """The score over the items whose words are all in `vectors`."""
    items = [[task.words[i] for i in item] for item in task.items]
    known = [i for i, item in enumerate(items) if all(word in vectors for word in item)]
    cosines = {
        i: [cosine(vectors[items[i][0]], vectors[word]) for word in items[i][1:]] for i in known
    }
    if task.kind == "similarity":
        return spearmanr(task.truth[known], [cosines[i][0] for i in known]).statistic
    marks = []
    for i in known:
        own = vectors[items[i][0]]
        if task.kind == "choice":
            marks.append(np.argmax(cosines[i]) == 0)
        elif task.kind == "distance":
            controls = [vector for word, vector in vectors.items() if word not in items[i]]
            marks.append(np.mean([cosine(own, each) < cosines[i][0] for each in controls]))
        else:
            members = {}
            for j in set(known) - {i}:
                members.setdefault(task.truth[j], []).append(vectors[items[j][0]])
            nearest = max(members, key=lambda label: cosine(own, np.mean(members[label], axis=0)))
            marks.append(nearest == task.truth[i])
    return np.mean(marks)


def grouped(noise, dims=12):
    rng = np.random.default_rng(0)
    return rng.normal(size=(20, dims))[GROUPS] + noise * rng.normal(size=(200, dims))


def by_angle(task, degrees, **settings):
    angles = np.radians(list(degrees.values()))
    vectors = np.column_stack([np.cos(angles), np.sin(angles)])
    return score_arrays([task], list(degrees), vectors, [1, 1], **settings).squeeze()


@pytest.mark.parametrize("task", TASKS[:4], ids=lambda task: task.name)
def test_a_sweep_equals_the_naive_score_of_each_view(task):
    u, s, words = grouped(1)[3:], np.geomspace(100, 1, 12), WORDS[3:]
    swept = score_arrays(
        [task], words, u, s, power=[-1, 2], drop=[0, 5], dims=[4, 9]
    ).score.squeeze()
    for power, (drop, dims) in product([-1, 2], [(0, 9), (5, 4)]):
        vectors = dict(zip(words, (u * s**power)[:, drop : drop + dims], strict=True))
        assert swept.loc[power, drop, dims] == pytest.approx(naive(task, vectors))
    assert swept.loc[:, 5, 9].isnull().all()


def test_a_tie_of_choices_shares_the_credit_and_unknown_words_fail_when_penalised():
    task = Task.of("t", "choice", ["abcd", "adb", "abd", "abx"])
    angles = {"a": 0, "b": 10, "c": -10, "d": 90}
    skipped = by_angle(task, angles)
    assert (skipped.score, skipped.coverage) == ((0.5 + 0 + 1) / 3, 0.75)
    assert by_angle(task, angles, unknown="penalise").score == 1.5 / 4
    assert np.isnan(by_angle(task, {"z": 0}, unknown="penalise").score)


def test_a_share_has_wilsons_interval():
    found = by_angle(Task.of("t", "choice", ["abc"] * 8 + ["acb"] * 2), {"a": 0, "b": 1, "c": 2})
    assert (found.low, found.high) == pytest.approx(binomtest(8, 10).proportion_ci(method="wilson"))


def test_distance_by_hand():
    # For a, c ties with b and d is further. For c, a and b are both nearer than d.
    task = Task.of("t", "distance", ["ab", "cd"])
    assert by_angle(task, {"a": 0, "b": 20, "c": -20, "d": 90}).score == (0.75 + 0) / 2


def test_sampled_controls_follow_their_seed_and_estimate_the_whole():
    def score(**settings):
        return score_arrays(TASKS[1:2], WORDS, grouped(1), np.ones(12), **settings).score.item()

    assert score(controls=10) == score(controls=10) != score(controls=10, task_seed=1)
    assert score(controls=10) == pytest.approx(score(), abs=0.03)
    assert score(controls=10) * 1010 == pytest.approx(round(score(controls=10) * 1010))


def test_a_word_is_no_part_of_its_own_centre():
    # c is 40° from the centre of a and b, and 30° from that of d and e. With itself: 26°.
    task = Task.of("t", "categorisation", "abcdef", list("xxxyyz"))
    found = by_angle(task, {"a": -5, "b": 5, "c": 40, "d": 65, "e": 75, "f": 180})
    assert (found.score, found.covered) == (4 / 5, 5)


def test_a_word_listed_twice_is_no_part_of_its_own_centre():
    task = Task.of("t", "categorisation", "abccde", list("xxxxyy"))
    assert by_angle(task, {"a": -5, "b": 5, "c": 40, "d": 65, "e": 75}).score == 4 / 6


def test_one_known_category_has_no_score():
    task = Task.of("t", "categorisation", "abcd", list("xxyy"))
    assert np.isnan(by_angle(task, {"a": 0, "b": 90}).score)


def test_purity_by_hand():
    task = Task.of("t", "clustering", "abcdef", list("xxyyyx"), clustering="direct")
    assert by_angle(
        task, {"a": 0, "b": 2, "c": 4, "d": 90, "e": 92, "f": 94}
    ).score == pytest.approx(4 / 6)


def test_both_methods_recover_distinct_groups():
    assert (score_arrays(TASKS[4:], WORDS, grouped(0.3, 60), np.ones(60)).score == 1).all()


@pytest.mark.parametrize(("method", "count"), [("direct", 3), ("bisection", 2)])
def test_clustering_finds_the_best_criterion_of_all_partitions(method, count):
    units = np.random.default_rng(1).normal(size=(7, 3))
    units /= np.linalg.norm(units, axis=1, keepdims=True)

    def criterion(clusters):
        return sum(np.linalg.norm(units[np.equal(clusters, c)].sum(axis=0)) for c in range(count))

    found = clustering.METHODS[method](units @ units.T, count, np.random.default_rng(0))
    assert criterion(found) == pytest.approx(max(map(criterion, product(range(count), repeat=7))))


def test_random_vectors_score_at_chance_and_constant_ones_no_better():
    rng = np.random.default_rng(0)
    draws = [score_arrays(TASKS, WORDS, rng.normal(size=(200, 20)), np.ones(20)) for _ in range(25)]
    shuffles = [np.reshape(rng.permutation(GROUPS), (20, 10)) for _ in range(50)]
    purity = np.mean([np.bincount(cluster).max() / 10 for each in shuffles for cluster in each])
    chance = [1 / 4, 1 / 2, 1 / 20, 0, purity, purity]
    assert np.mean([each.score for each in draws], axis=0) == pytest.approx(chance, abs=0.04)
    parallel = np.outer(rng.random(200) + 0.1, rng.normal(size=20))
    constant = score_arrays(TASKS, WORDS, parallel, np.ones(20)).score.values
    assert constant[:3] == pytest.approx(chance[:3])
    assert np.isnan(constant[3])
    assert constant[4:].max() < purity + 0.04


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"dims": "2:7:2,12"}, [2, 4, 6, 12]),
        ({"dims": "4:12:log"}, [4, 5, 7, 10, 12]),
        ({"power": "0:0.3:0.1"}, [0, 0.1, 0.2, 0.3]),
        ({"drop": np.array([3, 1, 3])}, [1, 3]),
    ],
)
def test_values_are_given_as_lists_or_ranges(settings, expected):
    swept = score_arrays(TASKS[:1], WORDS, grouped(1), np.ones(12), **settings)
    assert swept[next(iter(settings))].values.tolist() == expected


@pytest.mark.parametrize(
    "dims", ["5:1:1", "1:5:0", "1:5", "1:1e12:1", "1,,2", "nan:1:1", [], [1.5], 0]
)
def test_a_faulty_range_is_refused(dims):
    with pytest.raises(SettingError, match="--dims must be"):
        score_arrays(TASKS[:1], WORDS, grouped(1), np.ones(12), dims=dims)
