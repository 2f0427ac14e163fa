"""run.py with a pip that does as it is told, and machines that are not as usual."""

import importlib.util
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from gcn_lab.system import memory as machine

ROOT = Path(__file__).parent.parent


@pytest.fixture
def launcher(tmp_path, monkeypatch):
    """run.py in a checkout of its own. `works` says which pip commands succeed, and `asked` lists them."""
    for name in ("run.py", "requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    spec = importlib.util.spec_from_file_location("launcher", tmp_path / "run.py")
    spec.loader.exec_module(run := importlib.util.module_from_spec(spec))
    run.asked, run.works, create = [], lambda command: True, run.venv.create
    monkeypatch.setattr(run.venv, "create", lambda path, **options: create(path, **options | {"with_pip": False}))
    monkeypatch.setattr(
        run.subprocess, "call", lambda command, **_: run.asked.append(command) or int(not run.works(command))
    )
    return run


def test_where_the_pins_do_not_install_the_ranges_do_and_the_next_start_needs_no_pip(launcher):
    launcher.works = lambda command: "-r" not in command
    for _ in range(2):
        launcher.install("requirements.txt")
    pins, ranges = launcher.asked
    assert "torch>=2.9,<3" in ranges and "torch" in pins[pins.index("--only-binary") + 1].split(",")


def test_a_failed_installation_leaves_nothing_and_a_failed_rebuild_leaves_what_was_there(launcher):
    launcher.works = lambda command: False
    with pytest.raises(SystemExit, match="failed"):
        launcher.install("requirements.txt")
    assert not launcher.ENVIRONMENT.exists()
    launcher.ENVIRONMENT.mkdir()
    (launcher.ENVIRONMENT / "mine").touch()
    with pytest.raises(SystemExit, match="failed"):
        launcher.install("requirements.txt")
    assert [path.name for path in launcher.ENVIRONMENT.iterdir()] == ["mine"]


def test_a_failure_to_add_the_test_tools_leaves_the_app_working(launcher):
    launcher.install("requirements.txt")
    (launcher.ROOT / "tools.txt").write_text("pytest==9.2.0\n")
    launcher.works = lambda command: False
    with pytest.raises(SystemExit, match="failed"):
        launcher.install("tools.txt")
    launcher.install("requirements.txt")
    assert len(launcher.asked) == 3


@pytest.mark.parametrize(("change", "rebuilt"), [("python", True), ("killed", True), ("requirements", False)])
def test_the_environment_is_built_again_for_another_python_or_after_a_broken_installation(launcher, change, rebuilt):
    launcher.install("requirements.txt")
    (launcher.ENVIRONMENT / "old").touch()
    if change == "python":
        launcher.THIS_PYTHON = "3.99.0 elsewhere"
    elif change == "killed":
        launcher.UNFINISHED.touch()
    else:
        (launcher.ROOT / "requirements.txt").write_text("numpy==2.2.0\n")
    launcher.install("requirements.txt")
    assert len(launcher.asked) == 2 and (launcher.ENVIRONMENT / "old").exists() != rebuilt


def test_a_machine_without_torch_is_told_so_before_anything_is_installed(launcher, monkeypatch):
    assert "Intel" in launcher.lack_of_torch("macosx-10.9-universal2", "x86_64", 64)
    assert "32-bit" in launcher.lack_of_torch("win32", "", 32)
    assert not launcher.lack_of_torch("macosx-10.9-universal2", "arm64", 64)
    monkeypatch.setattr(launcher.sysconfig, "get_platform", lambda: "win-arm64")
    with pytest.raises(SystemExit, match="needs PyTorch"):
        launcher.install("requirements.txt")
    assert not launcher.ENVIRONMENT.exists()


@pytest.mark.skipif(os.name != "posix", reason="It signals a process group.")
def test_ctrl_c_is_left_to_the_command_where_run_py_waits_for_it():
    child = "import time\ntry: print(flush=True); time.sleep(60)\nexcept KeyboardInterrupt: time.sleep(0.3); exit(7)"
    command = [sys.executable, "-c", f"import run, sys; run.wait_for([sys.executable, '-c', {child!r}])"]
    with subprocess.Popen(command, cwd=ROOT, stdout=-1, stderr=-1, start_new_session=True) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == (b"", 7)


@pytest.mark.slow
def test_it_trains_where_numba_can_keep_no_cache(tmp_path):
    for package in ("gcn_core", "gcn_lab"):
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in (tmp_path / "gcn_lab").glob("*/"):
        if folder.is_dir():
            (folder / "__pycache__").touch()  # a file in its way stops even root
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "gcn_core" / "model.py"))
    code = "import gcn_core as gcn, gcn_lab.embedding.tsne; print(gcn.train(gcn.generate(gcn.Synthetic())).epochs)"
    assert (
        subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=os.environ | nowhere).strip() == b"200"
    )


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/pod/app\n",
            "sys/fs/cgroup/pod/app/memory.max": "max\n",
            "sys/fs/cgroup/pod/memory.max": "1000\n",
            "sys/fs/cgroup/pod/memory.current": "700\n",
            "sys/fs/cgroup/pod/memory.stat": "anon 500\nfile 200\n",
        },
        {
            "proc/self/cgroup": "5:cpu,cpuacct:/\n4:memory:/docker/not-mounted\n0::/\n",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": "1000\n",
            "sys/fs/cgroup/memory/memory.usage_in_bytes": "700\n",
            "sys/fs/cgroup/memory/memory.stat": "cache 1\ntotal_cache 200\n",
        },
    ],
)
def test_a_containers_memory_is_its_limit(files, tmp_path, monkeypatch):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    limit = machine.container_limit(tmp_path)
    monkeypatch.setattr(machine, "container_limit", lambda: limit)
    assert (machine.total_memory(), machine.free_memory()) == (1000, 500)
