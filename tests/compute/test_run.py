import shutil
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from corpusstore.compute import budget, scratch
from corpusstore.compute.run import Run
from corpusstore.errors import BudgetError
from corpusstore.settings import Resources
from corpusstore.storage import hierarchy
from corpusstore.storage.drafts import Draft
from corpusstore.storage.location import Location


def test_the_budget_decides_how_many_tasks_run():
    with Run(Resources("2GB", 8)) as run:
        run.plan("Work", 600_000_000)
        assert run.workers == 2
        together = threading.Barrier(2, timeout=60)
        assert (
            len(set(run.map(lambda _: (together.wait(), threading.get_ident())[1], range(8)))) == 2
        )


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/", {"memory.max": 10**8}),
        ("4:memory:/docker/unseen", {"memory/memory.limit_in_bytes": 10**8}),
        (
            "0::/slurm/job_7/step_0/task_0",
            {
                "slurm/job_7/memory.max": 10**8,
                "slurm/job_7/step_0/task_0/memory.max": "max",
                "slurm/job_8/memory.max": 10**6,
            },
        ),
        (
            "5:cpu:/other\n4:hugetlb,memory:/slurm/job_7/step_0\n0::/",
            {
                "memory/slurm/job_7/memory.limit_in_bytes": 10**8,
                "memory/slurm/job_7/step_0/memory.limit_in_bytes": 2**63 - 4096,
                "memory/other/memory.limit_in_bytes": 10**6,
            },
        ),
        ("0::/user.slice/run.scope", {"user.slice/run.scope/memory.high": 10**8}),
    ],
    ids=["container", "container, v1", "SLURM", "SLURM, v1", "systemd"],
)
def test_the_default_budget_is_half_of_the_tightest_cgroup_limit(monkeypatch, own, files):
    Path("own").write_text(f"{own}\n")
    for name, limit in files.items():
        Path("groups", name).parent.mkdir(parents=True, exist_ok=True)
        Path("groups", name).write_text(f"{limit}\n")
    monkeypatch.setattr(budget, "_OWN_CGROUPS", Path("own"))
    monkeypatch.setattr(budget, "_CGROUPS", Path("groups"))
    assert budget.Budget.of(Resources()).memory == 50_000_000


def test_arrays_beyond_the_allowance_spill_and_read_back(tmp_path):
    rows = np.arange(200.0).reshape(50, 4)
    with Run(Resources(), tmp_path) as run:
        run.scratch.allow(2000)
        held = [run.scratch.put(rows + i) for i in range(3)]
        assert len(run.scratch.spill.names()) == 2
        run.scratch.allow(0)
        assert len(run.scratch.spill.names()) == 3
        for i, each in enumerate(held):
            np.testing.assert_array_equal(each.read(7, 9), rows[7:9] + i)
    assert list(tmp_path.iterdir()) == []


def test_once_memory_has_been_full_only_large_arrays_take_what_is_freed(tmp_path):
    large, small = np.zeros(100_000, np.uint8), np.zeros(100, np.uint8)
    with Run(Resources(), tmp_path) as run:
        run.scratch.allow(150_000)
        first, early, second = map(run.scratch.put, (large, small, large))
        first.free()
        late, third = map(run.scratch.put, (small, large))
        assert set(run.scratch.spill.names()) == {second.name, late.name}
        assert not early.folders and not third.folders


def test_an_array_goes_as_soon_as_the_last_task_that_consumes_it_has_ended(tmp_path):
    with Run(Resources(workers=1), tmp_path) as run:
        a, b, c = (run.scratch.put(np.full(3, value)) for value in (1, 10, 100))

        def add(arrays):
            run.scratch.finish_deleting()
            return sum(each.read()[0] for each in arrays), len(run.scratch.spill.names())

        found = run.map(add, [[a], [a, b], [b], [c]], consumes=list)
        assert found == [(1, 3), (11, 3), (10, 2), (100, 1)]


def test_work_beyond_the_disk_is_refused(monkeypatch):
    monkeypatch.setattr(scratch.shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))
    with (
        Run(Resources()) as run,
        pytest.raises(BudgetError, match=r"5\.0 GB of scratch.*1\.0 MB free"),
    ):
        run.scratch.require("Work", 5 * 10**9)


def test_a_resumed_run_needs_no_room_for_what_it_has_saved(monkeypatch):
    monkeypatch.setattr(scratch.shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    hierarchy.prepare(location := Location("store"))
    with Draft(location, "factors", "text", {}) as draft:
        with Run(Resources(), draft) as run:
            # No budget would make a checkpoint smaller.
            with pytest.raises(BudgetError, match=r"make room there\.$"):
                run.scratch.require("Work", 0, saved=1500)
            run.checkpoint.save([run.checkpoint.put(np.zeros(800, np.uint8))])
        with Run(Resources(), draft) as run:
            assert run.checkpoint.load()
            run.scratch.require("Work", 0, saved=1500)


def test_a_state_is_saved_only_while_the_budget_has_room_to_save_it():
    hierarchy.prepare(location := Location("store"))
    with (
        Draft(location, "counts", "text", {}) as draft,
        Run(Resources("400MB", checkpoint=0), draft) as run,
    ):
        run.plan("Work", 1)
        arrays = [run.scratch.put(np.zeros(1)) for _ in range(30_000)]
        run.checkpoint.offer(arrays)
        assert draft.load("stage") is None
        for held in arrays[2:]:
            held.free()
        run.checkpoint.offer(arrays[:2])
        assert len(draft.load("stage")) == 2


def test_a_failing_task_stops_the_others_before_the_run_ends():
    started, stopped = threading.Event(), []

    def task(fails):
        if fails:
            started.wait(60)
            raise ZeroDivisionError
        try:
            while True:
                started.set()
                run.advance()
        finally:
            stopped.append(True)

    with pytest.raises(ZeroDivisionError), Run(Resources("2GB", 2)) as run:
        run.plan("Work", 1)
        run.map(task, [False, True])
    assert stopped == [True]


def test_scratch_files_of_a_dead_run_are_removed_and_those_of_a_live_one_are_not(tmp_path):
    (folder := tmp_path / "scratch").mkdir()
    with Run(Resources(), folder) as live:
        held = live.scratch.put(np.arange(9))
        # A copy holds no lock, as after a kill.
        dead = shutil.copytree(folder, tmp_path / "dead")
        for parent, files in (folder, 2), (dead, 0):
            with Run(Resources(), parent):
                assert len(list(parent.iterdir())) == files
        assert held.read().sum() == 36


def test_jobs_share_a_machine_only_where_each_fits():
    def budgets(need):
        with Run(Resources("2GB", 2, quiet=True)) as run:
            return run.jobs(lambda _, own: (own.budget.workers, own.budget.usable), "abc", need, "")

    whole = budget.Budget(2 * 10**9, 2).usable
    assert budgets(whole // 2) == [(1, whole // 2), (1, whole // 2), (2, whole)]
    assert budgets(whole // 2 + 1) == [(2, whole)] * 3
