"""The pool, playback and a visitor's state."""

import time
from itertools import count
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import gcn_core as gcn
from app import door, link
from app.visitor import MAX_KEPT, Visitor
from app.work.jobs import Collector, SweepJob
from app.work.pool import POOL
from gcn_core.experiments.sweep import Sweep
from tests.app.waiting import finish, wait_until


def visitor_on(graph="karate", **changes):
    visitor = Visitor()
    visitor.change({"graph": graph} | changes)
    visitor.experiment.playback.set_speed("Max")
    return visitor


def trained(visitor):
    visitor.experiment.playback.play(visitor.setup.config.epochs)
    finish(visitor)
    return visitor.experiment.playback.run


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
    sweeper.assign("sweep", SweepJob(sweep))
    try:
        student.experiment.watch(["hidden", "logits"])
        assert trained(student).epochs == 200
        assert sweep.completed < 1000
    finally:
        sweep.cancel()


def test_a_visitor_who_is_away_gets_no_work_done_until_they_return():
    visitor = visitor_on()
    endless = visitor.ask("count", "question", lambda: (time.sleep(0.005) or n for n in count()))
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


def test_finished_runs_are_kept_once_each_up_to_the_limit():
    visitor = visitor_on("toy", epochs=3)
    for seed in [0, *range(MAX_KEPT + 2)]:
        visitor.start(visitor.setup.changed({"seed": seed}))
        trained(visitor)
    visitor.keep()
    assert [kept.run.config.seed for kept in visitor.kept] == list(range(2, MAX_KEPT + 2))


def test_in_a_classroom_too_large_a_network_is_refused_and_nothing_changes(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=2**30, available=2**30))
    large = {"graph": "cora", "hidden": 512, "layers": 3}  # it fits the machine, but not an eighth of it
    assert visitor_on(**large).setup.config.hidden == 512
    monkeypatch.setenv(door.CODE_VARIABLE, "abcd")
    visitor = visitor_on()
    experiment = visitor.experiment
    with pytest.raises(gcn.InputError, match="Lower the hidden size"):
        visitor.change(large)
    assert visitor.experiment is experiment and visitor.setup == experiment.setup


def test_a_run_trained_further_stays_one_kept_run():
    visitor = visitor_on("toy", epochs=3)
    for epochs in (3, 4, 5):
        visitor.change({"epochs": epochs})
        trained(visitor)
    visitor.keep()
    assert [(kept.number, kept.run.epochs, kept.run.config.epochs) for kept in visitor.kept] == [(1, 5, 5)]


def test_raising_the_epochs_in_mid_run_moves_the_end():
    visitor = visitor_on("toy", epochs=20)
    playback = visitor.experiment.playback
    playback.set_speed("Slow")
    playback.play(20)
    visitor.change({"epochs": 40})
    playback.set_speed("Max")
    finish(visitor)
    assert playback.run.epochs == 40


def test_a_link_brings_back_the_whole_run_wound_to_the_same_epoch():
    visitor, reloaded = visitor_on(seed=2), Visitor()
    trained(visitor)
    visitor.experiment.playback.seek(12)
    link.follow(reloaded, link.parameters(visitor))
    finish(reloaded)
    moment = reloaded.experiment.playback.moment
    assert moment.epoch == 12 and np.array_equal(moment.run.scores, visitor.experiment.playback.run.scores)


def test_the_map_of_the_features_is_coloured_by_the_epoch_on_screen():
    visitor = visitor_on()
    job = visitor.experiment.watch(["input"])["input"]
    finish(visitor)
    assert np.array_equal(trained(visitor).activations().logits, job.picture.activations.logits)


def test_a_job_that_fails_says_so_and_does_not_spin(monkeypatch):
    monkeypatch.setattr("gcn_core.experiments.sweep.epoch_cost", lambda *_: 1 / 0)
    visitor = visitor_on()
    visitor.assign("sweep", job := SweepJob(Sweep.grid(visitor.setup, {"hidden": [2, 4]}, 2)))
    visitor.ask("sum", 1, lambda: (time.sleep(0.1) or 1 / n for n in [0]))
    finish(visitor)
    assert job.error and job.sweep.done
    with pytest.raises(gcn.InputError, match="could not be worked out"):
        visitor.ask("sum", 1, None)


def test_a_job_that_fails_while_it_is_being_chosen_stops_no_other():
    class Broken(Collector):
        def longest_wait(self):
            raise RuntimeError("broken")

    unlucky, other = visitor_on(), visitor_on(epochs=20)
    unlucky.assign("answer", job := Broken(None, iter([1])))
    wait_until(lambda: job.error)
    assert trained(other).epochs == 20
