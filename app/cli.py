"""`gcn-explorer`: alone it opens the app; a command runs without it."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from gcn_lab.models import split_place

from . import hosting


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    parser = argparse.ArgumentParser(
        "gcn-explorer", description="Train a graph convolutional network live. With no command, open the app."
    )
    parser.add_argument("--classroom", action="store_true", help="serve other computers, behind a join code")
    parser.add_argument("--code", help="with --classroom: a join code of your own, 4 to 32 letters and digits")
    parser.add_argument("--address", help="with --classroom: the address to listen on (default: all of them)")
    parser.add_argument("--port", type=int, help="the port to listen on (default: 8501, or the next free one)")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument("--model", metavar="FILE[:CLASS]", help="a PyTorch model of your own. The file is run.")
    parser.add_argument("--run", metavar="FILE", help="a run file that every new tab starts with")
    options, others = parser.parse_known_args(arguments) if not {"-h", "--help"} & set(arguments) else (None, True)
    if options is None or others:  # the commands import NumPy, which opening the app need not wait for
        from . import commands

        commands.run(parser, arguments)
    elif (options.code and not options.classroom) or (
        options.address and not (options.classroom or hosting.is_shared())
    ):
        parser.error("--code and --address go with --classroom, which serves other computers")
    elif options.code and not (options.code.isascii() and options.code.isalnum() and 4 <= len(options.code) <= 32):
        parser.error("--code must be 4 to 32 letters and digits")
    elif options.port is not None and not 0 <= options.port <= 65535:
        parser.error("--port must be from 0 to 65535")
    elif options.run and not Path(options.run).is_file():
        parser.error(f"--run: there is no file {options.run}")
    elif options.model and not split_place(options.model)[0].is_file():
        parser.error(f"--model: there is no file {options.model}")
    else:
        _serve(options)


def _serve(options: argparse.Namespace) -> None:
    from .server import internals

    flags = [] if options.port is None else [f"--server.port={options.port}"]
    for variable, value in ((hosting.MODEL_VARIABLE, options.model), (hosting.RUN_VARIABLE, options.run)):
        os.environ |= {variable: value} if value else {}
    if parent := os.environ.get(hosting.PARENT_VARIABLE):
        from gcn_lab.system import end_with

        end_with(int(parent))
    if options.classroom:
        os.environ[hosting.CODE_VARIABLE] = options.code or hosting.join_code() or hosting.new_code()
    if options.no_browser or hosting.is_shared():
        flags.append("--server.headless=true")
    if hosting.is_shared():
        flags.append(f"--server.address={options.address or '0.0.0.0'}")
        flags.append("--logger.hideWelcomeMessage=true")  # printing it would ask an outside service for our address
    internals.run(Path(__file__).with_name("main.py"), flags)
