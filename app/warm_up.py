"""Importing and compiling in the background, from the moment the server starts."""

from __future__ import annotations

import gc
import threading
import time
from collections.abc import Iterator
from functools import cache
from importlib import import_module

finished = threading.Event()
_stages = ["Loading the libraries", "Preparing training", "Preparing the neighbour search", "Preparing t-SNE"]
_reached = 0


@cache
def start() -> None:
    threading.Thread(target=_warm_up, name="warm-up", daemon=True).start()


def progress() -> Iterator[tuple[float, str]]:
    start()
    began = time.monotonic()
    while not finished.wait(0.1):
        slow = " (the first start compiles for this computer, once)" * (time.monotonic() - began > 3)
        yield (_reached + 0.5) / len(_stages), f"{_stages[_reached]}…{slow}"


def _warm_up() -> None:
    global _reached
    gc.disable()  # collections would take a tenth of the start-up, and find nothing
    try:
        import gcn_core as gcn
        from gcn_core.maps.affinities import affinities

        import_module(".views.frame", __package__)
        import_module(".views.train", __package__)
        _reached = 1
        trainer = gcn.Trainer(gcn.load("toy"), gcn.Config.preset("paper"))
        trainer.step()
        hidden = trainer.run.activations().hidden
        _reached = 2
        affinities(hidden, 2)
        _reached = 3
        gcn.tsne(hidden)
    finally:
        gc.freeze()
        gc.enable()
        finished.set()
    time.sleep(3)  # the first screen goes first
    for module in ("downloads", "inspect"):
        import_module(f".views.{module}", __package__)
