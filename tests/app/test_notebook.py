import asyncio
import json
import sys
import webbrowser

import numpy as np
import pytest

import app
import gcn_core as gcn
from benchmarks.driver import listening
from benchmarks.student import visiting
from gcn_core.data import ASSETS


def test_the_figures_hold_the_runs_numbers():
    run = gcn.train(gcn.load("karate"), gcn.Config(epochs=9))
    assert np.array_equal(app.curves(run).data[1].y, run.scores.val_loss)
    drawn = {
        row: (x, y)
        for t in app.embedding_map(run, "logits", 4).data
        for row, x, y in zip(t.customdata, t.x, t.y, strict=True)
    }
    assert np.array_equal([drawn[row] for row in range(34)], run.activations(4).logits)
    assert "#010203" not in app.embedding_map(run, colour="unit").to_json()
    with pytest.raises(gcn.InputError, match="layer must be hidden or logits"):
        app.embedding_map(run, "output")


@pytest.mark.slow
def test_the_starter_notebook_runs_and_opens_its_run_in_the_app(monkeypatch):
    async def first_page(port):
        async with visiting(port, "") as student:
            await student.until(lambda: "test <b>" in student.text)  # the page may be being drawn again
            return student.text

    monkeypatch.setitem(sys.modules, "gcn_explorer", app)
    monkeypatch.setattr(webbrowser, "open", (opened := []).append)
    cells, scope = json.loads((ASSETS / "examples" / "starter.ipynb").read_text("utf-8"))["cells"], {}
    for cell in cells:
        exec("".join(cell["source"]) if cell["cell_type"] == "code" else "", scope)
    port = int(opened[0].strip("/").rpartition(":")[2])
    try:
        assert f"test <b>{scope['run'].test_accuracy:.1%}" in asyncio.run(first_page(port))
    finally:
        scope["app"].stop()
    assert not listening(port)
