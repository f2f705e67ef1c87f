import os
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import psutil
import pytest

from tests.support.desk import sp500
from volmon import cores
from volmon.cores import spread
from volmon.errors import StorageError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a run uses one core")

HOME = os.getpid()


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(cores, "cpu_count", lambda: 2)
    # Earlier tests leave idle threads behind.
    monkeypatch.setattr(threading, "active_count", lambda: 1)


def where(item):
    return item, os.getpid() == HOME


def test_the_items_are_shared_out_and_come_back_in_order(two_cores):
    assert spread(where, range(7)) == [(item, item < 3) for item in range(7)]


def test_a_few_items_are_not_worth_a_fork(two_cores):
    assert spread(where, range(5)) == [(item, True) for item in range(5)]


def test_nothing_is_forked_beside_another_thread():
    with ThreadPoolExecutor() as scheduler:
        done = scheduler.submit(spread, where, range(8)).result()

    assert done == [(item, True) for item in range(8)]


def test_a_killed_workers_share_is_done_again(two_cores):
    def job(item):
        if item == 4 and os.getpid() != HOME:
            os.kill(os.getpid(), signal.SIGKILL)
        return item

    assert spread(job, range(6)) == list(range(6))


def test_a_killed_run_leaves_no_worker():
    script = (
        "import os, time; from volmon import cores; cores.cpu_count = lambda: 3\n"
        "cores.spread(lambda _: (os.write(1, b'%d\\n' % os.getpid()), time.sleep(60)), range(9))"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as run:
        assert len({run.stdout.readline() for _ in range(3)}) == 3
        run.kill()

        assert run.communicate(timeout=10)[0] == b""  # the pipe ends with its last writer


def test_a_workers_error_is_raised_once_by_the_caller(two_cores, capfd):
    def job(item):
        if item == 5:
            raise StorageError("the disk is full")

    with pytest.raises(StorageError, match="the disk is full"):
        spread(job, range(6))

    assert capfd.readouterr().err == ""


def test_an_error_of_the_callers_leaves_no_worker_running(two_cores):
    before = psutil.Process().children()

    with pytest.raises(ZeroDivisionError):
        spread(lambda item: time.sleep(0.1 / item), range(6))

    assert set(psutil.Process().children()) <= set(before)


def test_a_run_on_two_cores_gives_what_one_core_does(desk, two_cores, monkeypatch):
    markets = [{"symbol": f"M{n}", "file": f"{n}.csv", "calendar": "XNYS"} for n in range(7)]
    for n in range(6):  # and the last file is missing
        desk.save(sp500()["2007-06":].iloc[10 * n :] ** (1 + n / 10), f"{n}.csv")
    pools = []

    def spy(*arguments):
        pools.append(ProcessPoolExecutor(*arguments))
        return pools[-1]

    def run_on(count):
        monkeypatch.setattr(cores, "cpu_count", lambda: count)
        desk.configure(markets, lead="M0", state_dir=f"state{count}", output_dir=f"output{count}")
        assert desk.run("2008-09-15").status == 1
        folder = desk.folder / f"output{count}"
        files = [*folder.glob("data/*"), *folder.glob("charts/*"), *folder.glob("*/*.html")]
        its_own = rb"\d{4}-\d\d-\d\d[ T]\d\d:\d\d[:.\d]*|\w+\.eml"  # times and message ids
        return {path.name: re.sub(its_own, b"", path.read_bytes()) for path in files}

    monkeypatch.setattr(cores, "ProcessPoolExecutor", spy)
    alone, shared = run_on(1), run_on(2)

    assert len(alone) == 3 * 6 + 1
    assert shared == alone
    assert [pool._broken for pool in pools] == [False] * 3  # read, analyse, draw
