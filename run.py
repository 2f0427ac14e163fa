"""Set up a virtual environment in .venv if need be, and use it. It needs nothing but Python.

python run.py              open the app
python run.py test         run the tests; further arguments, such as --quick, go to pytest
python run.py script.py    run a script that imports gcn_core
python run.py train cora   any other arguments go to gcn-explorer
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
SET_ASIDE = ROOT / ".venv-before"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
UNFINISHED = ENVIRONMENT / "unfinished"
THIS_PYTHON = f"{sys.version.split()[0]} {os.path.realpath(sys.base_prefix)}"
ASK_PYTHON = "import os, sys; print(sys.version.split()[0], os.path.realpath(sys.base_prefix))"


def say(text: str) -> None:
    print(text, file=sys.stderr)


def lack_of_torch(platform: str, machine: str, bits: int) -> str:
    """Why PyPI has no PyTorch for this Python, if it is known not to."""
    if bits < 64:
        return "a 32-bit Python. Install a 64-bit one"
    if platform.startswith("macosx") and machine == "x86_64":
        return "Intel Macs. On a Mac with Apple's own chip, use an arm64 Python; otherwise, use a classroom server"
    if platform == "win-arm64":
        return "an ARM Python on Windows. Install the x64 one, which runs there too"
    return ""


def install(requirements: str) -> None:
    """Skips pip if these requirements are the ones installed last time, so that later starts need no network."""
    wanted = THIS_PYTHON.encode() + b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", requirements))
    stamp = ENVIRONMENT / requirements.replace("/", "-")
    if stamp.exists() and stamp.read_bytes() == wanted and PYTHON.exists() and not UNFINISHED.exists():
        return
    machine = os.uname().machine if hasattr(os, "uname") else ""
    if reason := lack_of_torch(sysconfig.get_platform(), machine, sys.maxsize.bit_length() + 1):
        sys.exit(f"GCN Explorer needs PyTorch, which has no build for {reason}.")
    say("Installing into .venv. This happens once, and takes a few minutes.")
    afresh = UNFINISHED.exists() or python_in_environment() != THIS_PYTHON
    if UNFINISHED.exists():  # whatever it was to replace is still set aside
        shutil.rmtree(ENVIRONMENT)
    elif afresh and ENVIRONMENT.exists():
        say("The .venv that is here is broken, or was made by another Python, so it is built again.")
        shutil.rmtree(SET_ASIDE, ignore_errors=True)
        ENVIRONMENT.rename(SET_ASIDE)
    try:
        if afresh:
            ENVIRONMENT.mkdir()
            UNFINISHED.touch()
            venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
        fill(requirements)
    except BaseException:
        if afresh:  # leave things as they were
            shutil.rmtree(ENVIRONMENT, ignore_errors=True)
            if SET_ASIDE.exists():
                SET_ASIDE.rename(ENVIRONMENT)
        raise
    stamp.write_bytes(wanted)
    UNFINISHED.unlink(missing_ok=True)
    shutil.rmtree(SET_ASIDE, ignore_errors=True)


def python_in_environment() -> str:
    try:
        return subprocess.check_output([PYTHON, "-X", "utf8", "-c", ASK_PYTHON], encoding="utf-8").strip()
    except (OSError, subprocess.CalledProcessError):
        return ""


def fill(requirements: str) -> None:
    """With the tested versions, or else with any that pyproject.toml allows."""
    import tomllib

    def names(file: str) -> list[str]:
        return re.findall(r"(?m)^([A-Za-z][\w.-]*)==", (ROOT / file).read_text("utf-8"))

    def pip(*arguments: object) -> bool:  # compiling NumPy or Numba would take many minutes, only to fail
        command = [PYTHON, "-m", "pip", "install", "--only-binary", ",".join(names("requirements.txt")), *arguments]
        return subprocess.call(list(map(str, command)), stdout=sys.stderr) == 0

    if pip("-r", ROOT / requirements):
        return
    say("The tested versions did not install. Trying the newest that fit this Python.")
    ranges = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    if not pip(*ranges, *names(requirements)):
        sys.exit("The installation failed; pip's message above says why. A slightly older Python often helps.")


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("GCN Explorer needs Python 3.11 or newer.")
    arguments = sys.argv[1:]
    if arguments[:1] == ["test"]:
        install("tests/requirements.txt")
        os.chdir(ROOT)
        command = [str(PYTHON), "-m", "pytest", *arguments[1:]]
    else:
        install("requirements.txt")
        os.environ["PYTHONPATH"] = str(ROOT)
        is_script = bool(arguments) and arguments[0].endswith(".py")
        command = [str(PYTHON), *arguments] if is_script else [str(PYTHON), "-P", "-m", "app", *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)  # so that signals reach the server itself
    wait_for(command)


def wait_for(command: list[str]) -> None:
    """Ctrl+C reaches the command too, which is left to answer it."""
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
