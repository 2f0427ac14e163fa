import time

from app.work.pool import POOL


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def finish(visitor):
    POOL.serve(visitor)
    wait_until(lambda: not any(job.busy for job in visitor.jobs()))
