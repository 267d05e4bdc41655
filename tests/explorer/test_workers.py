import re
from contextlib import closing
from functools import partial
from pathlib import Path

import psutil
import pytest
from explorer import jobs

from corpusstore.errors import BudgetError
from corpusstore.explorer.workers import MB, Workers, finish


@pytest.fixture(scope="module")
def workers():
    with closing(Workers({"memory": 1000 * MB})) as made:
        yield made


def test_a_slow_question_reports_progress_holds_up_no_quick_one_and_stops_when_left(workers):
    scratch = Path("scratch").absolute()
    slow = workers.run(partial(jobs.endless, scratch), is_slow=True)
    number = int(next(each for each in slow if each.share == 0.25).phase)
    assert finish(workers.run(jobs.process_number)) != number
    with closing(workers.run(jobs.process_number, is_slow=True)) as second:
        assert next(second).phase == "Waiting for another question"
    slow.close()
    assert not psutil.pid_exists(number)
    assert not scratch.exists()


def test_a_quick_question_that_outgrows_its_worker_is_asked_again_with_more_room(workers):
    small = finish(workers.run(jobs.process_number))
    assert finish(workers.run(partial(jobs.greedy, 300 * MB, small))) == 300 * MB
    assert not psutil.pid_exists(small)


def test_the_advice_about_memory_counts_all_processes(workers):
    job = partial(jobs.planned, 900 * MB)
    with pytest.raises(BudgetError, match="start it with --memory") as refusal:
        finish(workers.run(job, is_slow=True))
    advised = int(re.search(r"(\d+)MB", str(refusal.value))[1])
    with closing(Workers({"memory": advised * MB})) as larger:
        assert finish(larger.run(job, is_slow=True)) == 1
    with pytest.raises(BudgetError, match="--memory 440MB"):
        Workers({"memory": 439 * MB})
    Workers({"memory": 440 * MB})
