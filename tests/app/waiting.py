import time

from app.state.visitor import Visitor
from app.work.pool import POOL


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def finish(visitor):
    POOL.serve(visitor)
    wait_until(lambda: not any(job.busy for job in visitor.active_jobs()))


def visitor_on(graph="karate", **changes):
    visitor = Visitor()
    visitor.change({"graph": graph} | changes)
    visitor.experiment.playback.set_speed("Max")
    return visitor


def trained(visitor):
    visitor.experiment.playback.play(visitor.setup.config.epochs)
    finish(visitor)
    return visitor.experiment.playback.run
