"""The pool and playback."""

import os
import threading
import time
from collections import Counter
from itertools import count

import numpy as np
import psutil
import pytest

import gcn_core as gcn
from app.work.jobs import Collector
from app.work.pool import POOL, TRAINING, Job, Pool
from app.work.subprocesses import apart
from gcn_lab.experiments.sweep import Sweep
from gcn_lab.system.threads import side_by_side
from tests.app.waiting import finish, trained, visitor_on, wait_until


def test_pausing_stepping_seeking_and_going_further_give_the_run_made_in_one_go(monkeypatch):
    clock = [time.monotonic() + 10**6]  # it stands still, however long the machine takes
    monkeypatch.setattr("app.work.playback.monotonic", lambda: clock[0])
    visitor = visitor_on(epochs=60)
    playback = visitor.experiment.playback
    playback.set_speed("Slow")
    playback.play(60)
    clock[0] += 5
    POOL.serve(visitor)
    wait_until(lambda: playback.moment.epoch == 15)
    playback.pause()
    finish(visitor)
    playback.step()
    playback.step()
    finish(visitor)
    assert playback.moment.epoch == 17
    playback.seek(1)
    playback.set_speed("Max")
    trained(visitor)
    visitor.change({"epochs": 90})
    assert not visitor.mismatch
    assert np.array_equal(trained(visitor).scores, gcn.train(gcn.load("karate"), gcn.Config(epochs=90)).scores)


def test_maps_end_on_the_epoch_on_screen_with_that_epochs_predictions():
    visitor = visitor_on()
    maps = visitor.experiment.watch(["hidden", "logits"])
    run = trained(visitor)
    for epoch in (12, 13, 200, 0):
        visitor.experiment.playback.seek(epoch)
        finish(visitor)
        for job in maps.values():
            assert (job.picture.frame.epoch, job.picture.frame.settled) == (epoch, True)
            assert np.array_equal(job.picture.activations.logits, run.activations(epoch).logits)


def test_a_large_sweep_does_not_stall_another_visitor():
    sweeper, student = visitor_on("cora"), visitor_on("cora")
    sweep = Sweep.grid(sweeper.setup, {"hidden": range(10, 30)}, 100)
    sweeper.jobs.start_sweep("sweep", sweep, "", sweeper.experiment.graph)
    try:
        student.experiment.watch(["hidden", "logits"])
        assert trained(student).epochs == 200
        assert sweep.completed < 1000
    finally:
        sweep.cancel()


def test_a_visitor_who_is_away_gets_no_work_done_until_they_return():
    visitor = visitor_on()
    endless = visitor.jobs.ask("count", "question", lambda: (time.sleep(0.005) or n for n in count()))
    wait_until(lambda: endless.items)
    visitor.away = True
    POOL.serve(visitor)  # waits for any worker that is choosing a job just now
    wait_until(lambda: not endless.running)
    done = len(endless.items)
    trained(visitor_on())  # the pool is at work meanwhile
    assert len(endless.items) == done
    visitor.away = False
    wait_until(lambda: len(endless.items) > done)
    visitor.away = True


def test_raising_the_epochs_in_mid_run_moves_the_end():
    visitor = visitor_on("toy", epochs=20)
    playback = visitor.experiment.playback
    playback.set_speed("Slow")
    playback.play(20)
    visitor.change({"epochs": 40})
    playback.set_speed("Max")
    finish(visitor)
    assert playback.run.epochs == 40


def test_the_map_of_the_features_is_coloured_by_the_epoch_on_screen():
    visitor = visitor_on()
    job = visitor.experiment.watch(["input"])["input"]
    finish(visitor)
    assert np.array_equal(trained(visitor).activations().logits, job.picture.activations.logits)


def test_a_job_that_fails_says_so_and_does_not_spin(monkeypatch):
    monkeypatch.setattr("gcn_lab.experiments.sweep.epoch_cost", lambda *_: 1 / 0)
    visitor = visitor_on()
    visitor.jobs.start_sweep("sweep", Sweep.grid(visitor.setup, {"hidden": [2, 4]}, 2), "", visitor.experiment.graph)
    job = visitor.jobs.sweeps()["sweep"]
    visitor.jobs.ask("sum", 1, lambda: (time.sleep(0.1) or 1 / n for n in [0]))
    finish(visitor)
    assert job.error and job.sweep.done
    with pytest.raises(gcn.InputError, match="could not be worked out"):
        visitor.jobs.ask("sum", 1, None)


def test_a_job_that_fails_while_it_is_being_chosen_stops_no_other():
    class Broken(Collector):
        def longest_wait(self):
            raise RuntimeError("broken")

    unlucky, other = visitor_on(), visitor_on(epochs=20)
    unlucky.jobs.assign("answer", job := Broken(None, iter([1])))
    wait_until(lambda: job.error)
    assert trained(other).epochs == 20


class Endless(Job):
    """Its turns take a set time, or last until they are let go."""

    parallel, unfinished = True, True

    def __init__(self, seconds=0.0, large=False):
        self.seconds, self.large, self.turns, self.let_go = seconds, large, 0, threading.Event()

    def longest_wait(self):
        return TRAINING

    def work(self):
        self.turns += 1
        self.let_go.wait(self.seconds)


class Owner:
    def __init__(self, pool, *jobs):
        self.all = list(jobs)
        pool.serve(self)

    def active_jobs(self):
        return self.all


def test_turns_that_cannot_be_cut_short_keep_no_quick_one_waiting():
    pool, heavy, quick = Pool(2), Endless(600, large=True), Endless(0.001)
    owners = [Owner(pool, heavy)]
    wait_until(lambda: heavy.running == 2)
    owners.append(Owner(pool, quick))
    wait_until(lambda: quick.turns > 50, 30)
    assert heavy.turns == 2
    owners.clear()
    heavy.unfinished = quick.unfinished = False
    heavy.let_go.set()


def test_time_is_shared_by_visitor_however_many_jobs_each_has_and_however_long_their_turns():
    pool, time_of = Pool(2), Counter()
    lengths = {"many jobs": [0.01] * 6, "long turns": [0.08], "a": [0.01], "b": [0.01], "c": [0.01]}
    owners = {name: Owner(pool, *map(Endless, seconds)) for name, seconds in lengths.items()}
    wait_until(lambda: owners["a"].all[0].turns >= 80)
    for name, owner in owners.items():
        time_of[name], owner.all = sum(job.turns * job.seconds for job in owner.all), []
    assert max(time_of.values()) < 3 * min(time_of.values()), time_of  # by job, it would be 6 and 8 times


def _sleep(seconds, progress):
    progress(0.5, str(os.getpid()))
    time.sleep(seconds)
    return seconds


@pytest.mark.slow
def test_slow_work_apart_holds_up_no_other_and_ends_with_whoever_waits_for_it():
    class TabClosed(Exception):
        pass

    def watch(fraction, stage, size):
        if fraction:
            workers.append(psutil.Process(int(stage)))
            assert apart(abs, -2, watch=lambda *news: None) == 2
            raise TabClosed

    workers = []
    with pytest.raises(TabClosed):
        apart(_sleep, 600, watch=watch, reports=True)
    wait_until(lambda: not workers[0].is_running(), 30)
    with pytest.raises(gcn.InputError, match="ended early"):
        apart(os._exit, 1, watch=lambda *news: None)


def test_large_work_waits_between_its_products_while_others_are_at_work_and_goes_on_after():
    class Large(Endless):
        def work(self):
            while not self.let_go.is_set():  # one turn, however long
                side_by_side([lambda: time.sleep(0.005)])
                self.turns += 1

    pool, large = Pool(2), Large(large=True)
    owners = [Owner(pool, large), *(Owner(pool, Endless(0.01)) for _ in range(3))]
    wait_until(lambda: pool.active == 4 and large.turns)
    with pool._changed:
        pool._accounts[owners[0]].earned_at, held = time.monotonic() + 600, large.turns
    later = owners[1].all[0].turns + 40
    wait_until(lambda: owners[1].all[0].turns > later)
    assert large.turns <= held + 2
    for owner in owners[1:]:
        owner.all = []
    wait_until(lambda: large.turns > held + 20)
    large.unfinished = False
    large.let_go.set()
