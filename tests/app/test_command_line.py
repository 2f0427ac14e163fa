import asyncio
import json
import os
import subprocess
import sys
import sysconfig
import zipfile
from contextlib import suppress

import pandas as pd
import psutil
import pytest

import gcn_core as gcn
from app.cli import main
from benchmarks.driver import ROOT, serving
from benchmarks.student import visiting
from gcn_core.data import ASSETS
from gcn_lab.system import CORES
from tests.app.waiting import wait_until


def answer(capsys, *arguments):
    main([*map(str, arguments), "--json"])
    return json.loads(capsys.readouterr().out)


def test_train_gives_the_librarys_run_and_can_save_it(capsys, cora, tmp_path):
    report = answer(capsys, "train", "cora", "--preset", "paper", "--seed", 3, "--save", tmp_path / "a.gcnrun")
    assert report["test_accuracy"] == gcn.train(cora, gcn.Config.preset("paper", seed=3)).test_accuracy
    assert gcn.load_run(tmp_path / "a.gcnrun").test_accuracy == report["test_accuracy"]


def test_train_shows_a_progress_bar_and_a_summary(capsys, cora_run):
    main(["train", "cora"])
    output = capsys.readouterr()
    assert "200/200" in output.err and f"test {cora_run.test_accuracy:.1%}" in output.out


def test_train_shows_what_is_in_effect_and_says_when_it_only_guesses(capsys, tmp_path):
    (tmp_path / "nodes.csv").write_text("id,label,size\n" + "".join(f"{n},{'baaaa'[n % 5]},1\n" for n in range(500)))
    (tmp_path / "edges.csv").write_text("source,target\n" + "".join(f"{n},{(n + 1) % 500}\n" for n in range(500)))
    report = answer(capsys, "train", tmp_path)
    assert (report["test_accuracy"], report["majority_accuracy"]) == (0.8, 0.8)
    assert report["macro_f1"] == pytest.approx(4 / 9) and "Try --balance," in report["notes"][-1]
    assert (report["config"]["scaling"], report["config"]["weight_decay"]) == ("length", 0.000233)
    main(["train", str(tmp_path), "--scaling", "sum", "--weight-decay", "0.001"])
    output = capsys.readouterr().out
    assert "scaling “sum”, weight decay 0.001" in output and 'Every node got one class, "a"' in output


def test_cross_validate_and_predict_give_the_librarys_answers_with_changed_labels(capsys, tmp_path):
    graph = gcn.relabel(gcn.load("karate"), {"5": "Officer", "8": None})
    flags = ["karate", "--relabel", "5=Officer", "--relabel", "8=", "--csv", tmp_path / "a.csv"]
    report = answer(capsys, "cross-validate", *flags, "--folds", 3, "--changes", tmp_path / "b.csv")
    check = gcn.cross_validate(graph, folds=3)
    assert (report["accuracy"], report["above"]["share"]) == (check.accuracy, check.above(0.8)[0])
    assert report["suspects"][0]["id"] == "5" == str(pd.read_csv(tmp_path / "a.csv")["id"][0])
    assert pd.read_csv(tmp_path / "b.csv")["id"].tolist() == [5, 8]
    (row,) = answer(capsys, "predict", *flags)["predictions"]
    assert (row["id"], row["confidence"]) == ("8", pytest.approx(gcn.predict(graph).table["confidence"].iloc[0]))
    main(["predict", *map(str, flags)])
    assert "no test score" in capsys.readouterr().out


@pytest.mark.slow
def test_the_flags_that_tune_prints_give_its_settings(capsys):
    data = ["synthetic", "--nodes", "200", "--homophily", "0.25", "--noise", "0.5", "--epochs", "30"]
    main(["tune", *data])
    flags = capsys.readouterr().out.partition("Add these flags: ")[2].split()
    best = gcn.tune(graph := gcn.generate(gcn.Synthetic(200, homophily=0.25, noise=0.5)), gcn.Config(epochs=30))
    assert flags and answer(capsys, "train", *data, *flags)["test_accuracy"] == gcn.train(graph, best).test_accuracy


def test_a_score_that_does_not_exist_is_null(capsys):
    assert answer(capsys, "train", "karate", "--train-percent", 50, "--val-percent", 50)["test_accuracy"] is None


def test_info_counts_the_example_pair(capsys):
    report, tables = (
        answer(capsys, "info", ASSETS / "examples"),
        [pd.read_csv(ASSETS / "examples" / f"{name}.csv") for name in ("nodes", "edges")],
    )
    assert [report["num_nodes"], report["num_edges"]] == list(map(len, tables))
    assert report["num_classes"] == tables[0]["label"].nunique() and report["num_features"] and "notes" in report


def test_the_flags_take_the_same_choices_as_the_library_and_messages_name_them(capsys, tmp_path):
    (tmp_path / "n.csv").write_bytes("id;kind;zip\n0;红;10\n1;蓝;20\n2;无;10\n3;红;30\n".encode("gbk"))
    (tmp_path / "e.rel").write_text("a:b\n0:1\n")
    flags = ["--encoding", "n.csv=gbk", "--role", "e.rel=edges", "--separator", "e.rel=:", "--header", "yes"]
    with pytest.raises(SystemExit):
        main(["info", str(tmp_path), *flags, "--label-column", "kin"])
    assert "--label-column names" in capsys.readouterr().err
    flags += ["--label-column", "kind", "--unlabelled", "无", "--column-type", "zip=category"]
    report = answer(capsys, "info", tmp_path, *flags)
    assert (report["class_names"], report["num_edges"], report["num_features"]) == (["红", "蓝"], 1, 3)
    assert report["files"] == {"e.rel": "edges", "n.csv": "nodes"} and report["columns"]["zip"] == "category, one-hot"


def test_sweep_writes_every_run(capsys, tmp_path):
    report = answer(
        capsys,
        "sweep",
        "toy",
        "--vary",
        "hidden=2,4",
        "--vary",
        "bias=on,off",
        "--seeds",
        2,
        "--csv",
        tmp_path / "a.csv",
    )
    assert len(report["summary"]) == 4 and len(pd.read_csv(tmp_path / "a.csv")) == 8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train cora --hidden 0", "1 to 1024"),
        ("info nowhere.csv", "nowhere.csv"),
        ("--address 0.0.0.0", "--classroom"),
        ("trian cora", "invalid choice"),
    ],
)
def test_a_mistake_gets_a_message_and_status_2(capsys, arguments, message):
    with pytest.raises(SystemExit, match="2"):
        main(arguments.split())
    assert message in capsys.readouterr().err


@pytest.mark.slow
def test_the_wheel_works_outside_the_checkout_with_safe_defaults_and_no_generic_names(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    names = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {name for name in names if not name.endswith(".dist-info")} == {"gcn_core", "gcn_lab", "gcn_explorer"}
    assert b"Zhilin Yang" in zipfile.ZipFile(wheel).read("gcn_core/assets/graphs/PLANETOID-LICENSE")
    site = tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--target", site, wheel], check=True
    )
    command = next(site.glob(f"*/gcn-explorer{sysconfig.get_config_var('EXE')}"))
    output = subprocess.check_output(
        [command, "train", "cora", "--json"], cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}
    )
    assert json.loads(output)["test_accuracy"] > 0.78

    async def first_page(port):
        async with visiting(port, "") as student:
            await student.act(page="lessons", expect="Six papers")
            return student.errors

    with serving([command, "--no-browser", "--port"], tmp_path, PYTHONPATH=str(site)) as server:
        process = psutil.Process(server.pid)
        sockets = [socket for each in (process, *process.children(True)) for socket in each.net_connections()]
        assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}
        assert asyncio.run(first_page(server.port)) == []


@pytest.mark.slow
@pytest.mark.skipif(CORES < 2, reason="With one core, a sweep starts no process.")
@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_a_sweep_that_is_ended_leaves_no_process_behind(ending):
    command = [sys.executable, "-m", "app", "sweep", "cora", "--vary", "hidden=4,8,16,32", "--seeds", "500"]
    with psutil.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL) as sweep:
        try:
            wait_until(lambda: any(child.memory_info().rss > 150 * 2**20 for child in sweep.children()))
            children = sweep.children(recursive=True)
        finally:
            getattr(sweep, ending)()

    def is_alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    wait_until(lambda: not any(map(is_alive, children)), 30)


def test_train_and_sweep_take_a_model_of_ones_own(capsys, tmp_path):
    file = ROOT / "assets" / "examples" / "my_gin.py"
    run = gcn.train(gcn.load("karate"), gcn.Config(epochs=9), model=gcn.load_model(file))
    report = answer(capsys, "train", "karate", "--model", f"{file}:GIN", "--epochs", 9, "--save", tmp_path / "a.gcnrun")
    assert (report["test_accuracy"], report["config"]["conv"]) == (run.test_accuracy, "own")
    report = answer(capsys, "sweep", tmp_path / "a.gcnrun", "--model", file, "--vary", "hidden=16", "--seeds", 1)
    assert report["runs"][0]["val_loss"] == run.scores.val_loss[-1]
    with pytest.raises(SystemExit, match="2"):
        main(["train", str(tmp_path / "a.gcnrun")])
    assert "--model FILE" in capsys.readouterr().err


def test_on_a_full_disk_the_scores_are_printed_and_the_earlier_files_stay(capsys, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "earlier").write_text("earlier")
    monkeypatch.setattr(os, "fsync", full)
    for arguments in ("train toy --save", "sweep toy --vary hidden=2 --seeds 1 --csv"):
        with pytest.raises(SystemExit, match="2"):
            main([*arguments.split(), str(path)])
        output = capsys.readouterr()
        assert "No space left" in output.err and "100.0%" in output.out
        assert path.read_text() == "earlier" and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "flags", ["train toy --save", "cross-validate toy --csv", "tune toy --csv", "info toy --changes"]
)
def test_a_file_that_cannot_be_written_is_refused_before_any_work(capsys, tmp_path, monkeypatch, flags):
    monkeypatch.setattr(gcn.Trainer, "step", None)
    for path, message in ((tmp_path / "no folder" / "x", "could not be written"), (tmp_path, "is a folder")):
        with pytest.raises(SystemExit, match="2"):
            main([*flags.split(), str(path)])
        assert message in capsys.readouterr().err


@pytest.mark.skipif(os.name != "posix", reason="Links and modes differ there.")
def test_a_file_that_is_written_again_keeps_its_link_and_its_permissions(tmp_path):
    (private := tmp_path / "private.csv").touch(0o600)
    (link := tmp_path / "link.csv").symlink_to(private)
    main(["info", "toy", "--relabel", "A=", "--changes", str(link)])
    assert link.is_symlink() and private.stat().st_mode & 0o777 == 0o600 and "old_label" in private.read_text()


def test_a_flag_that_another_makes_idle_is_named_and_one_that_the_graph_lacks_is_refused(capsys):
    main(["train", "toy", "--layers", "1", "--hidden", "32"])
    assert "hidden has no effect here: a network of one layer" in capsys.readouterr().err
    with pytest.raises(SystemExit, match="2"):
        main(["train", "toy", "--homophily", "0.5"])
