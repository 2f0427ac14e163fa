"""Importing and compiling in the background, from the moment the server starts."""

from __future__ import annotations

import gc
import time
from collections.abc import Iterator
from importlib import import_module

import gcn_core as gcn

from ..work.pool import ANSWER, POOL, Job

STAGES = ["Loading the libraries", "Preparing training", "Preparing t-SNE"]
LATER = 3.0  # seconds that the other pages' imports leave to the first screen


class WarmUp(Job):
    def __init__(self) -> None:
        self.stage = 0

    def active_jobs(self) -> list[Job]:
        return [self]

    @property
    def ready(self) -> bool:
        return self.stage >= len(STAGES) or bool(self.error)

    @property
    def unfinished(self) -> bool:
        return self.stage <= len(STAGES)

    def longest_wait(self) -> float | None:
        return None if self.ready and time.monotonic() - self.served < LATER else ANSWER

    def work(self) -> None:
        if self.ready:
            for module in ("downloads", "inspect"):
                import_module(f"..views.{module}", __package__)
            self.stage += 1
            return
        gc.disable()  # collections would take a tenth of the start-up, and find nothing
        try:
            import_module("..views.frame", __package__)
            import_module("..views.train", __package__)
            self.stage = 1
            trainer = gcn.Trainer(gcn.load("karate"), gcn.Config.preset("paper"))
            trainer.step()
            self.stage = 2
            gcn.tsne(trainer.run.activations().hidden, perplexity=2)
        finally:
            gc.freeze()
            gc.enable()
        self.stage = len(STAGES)

    def progress(self) -> Iterator[tuple[float, str]]:
        POOL.serve(self)
        began = time.monotonic()
        while (stage := self.stage) < len(STAGES) and not self.error:
            slow = " (the first start compiles for this computer, once)" if time.monotonic() - began > 4 else ""
            yield (stage + 0.5) / len(STAGES), f"{STAGES[stage]}…{slow}"
            time.sleep(0.05)


WARM_UP = WarmUp()
