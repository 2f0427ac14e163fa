"""Set up a virtual environment in .venv if need be, and use it. It needs nothing but Python.

python run.py              open the app
python run.py test         run the tests; further arguments, such as --quick, go to pytest
python run.py script.py    run a script that imports gcn_core
python run.py train cora   any other arguments go to gcn-explorer
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(requirements: str) -> None:
    """Skips pip if these requirements are the ones installed last time, so that later starts need no network."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", requirements))
    stamp = ENVIRONMENT / requirements.replace("/", "-")
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print("Installing into .venv. This happens once, and takes a few minutes.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    if subprocess.call([PYTHON, "-m", "pip", "install", "-r", ROOT / requirements], stdout=sys.stderr):
        sys.exit("The installation failed; pip's message above says why.")
    stamp.write_bytes(wanted)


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
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    main()
