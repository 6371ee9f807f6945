import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from shrinkwave._native import threads


def test_results_keep_their_order_and_a_task_has_one_thread():
    with threads.limit(3):
        assert threads.run(lambda task: (task, threads.available()), range(9)) == [(task, 1) for task in range(9)]


def test_inner_runs_take_the_idle_threads_and_no_more():
    meeting, running, counts = threading.Barrier(2, timeout=10), set(), []

    def step(index):
        running.add(threading.get_ident())
        meeting.wait()
        counts.append(len(running))
        running.discard(threading.get_ident())

    def work(task):
        if task:
            threads.run(step, range(2))

    with threads.limit(3):
        threads.run(work, [0, 1])
    assert max(counts) == 2
    with threads.limit(1):
        assert set(threads.run(lambda _: threads.run(lambda _: threading.get_ident(), range(2))[1], range(2))) == {
            threading.get_ident()
        }


def test_a_quota_on_the_processor_limits_the_threads(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # joblib treats this as it does a container's quota
    assert threads._cores.__wrapped__() == 1


def test_a_failure_stops_the_inner_runs_of_other_tasks():
    started, done = threading.Event(), []

    def step(index):
        started.set()
        done.append(threading.Event().wait(0.005))

    def work(task):
        if task:
            return threads.run(step, range(1000))
        started.wait(10)
        raise KeyboardInterrupt

    with threads.limit(2), pytest.raises(KeyboardInterrupt):
        threads.run(work, [0, 1])
    assert 0 < len(done) < 1000


def test_overlapping_holds_give_blas_its_threads_back():
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threads.serial_blas():  # loads the libraries
        pass
    with threadpool_limits(2, "blas"):
        before, first, second = counts(), threads.serial_blas(), threads.serial_blas()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert counts() <= {1}
        with ThreadPoolExecutor(1) as other:
            other.submit(second.__exit__, None, None, None).result()
        assert counts() == before
