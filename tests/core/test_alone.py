"""gcn_core is a whole project: it runs with no gcn_lab, on torch, NumPy and SciPy."""

import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

import gcn_core as gcn
from gcn_core.data import ASSETS, BUILT_IN, built_in
from gcn_core.walkthrough import print_walkthrough
from gcn_lab.importing.parts.stored_graph import graph_from_arrays

ABSENT = ["gcn_lab", "app", "pandas", "pyarrow", "numba", "sklearn", "loky", "psutil", "threadpoolctl", "regex"]
# As a published walkthrough of pygcn prints them.
WALKTHROUGH = """
0.0201 -0.0242 0.0608 0.0272 0.0133 0.0085 0.0084 -0.0265 0.0149 -0.0100 0.0077 0.0029 0.0145 -0.0181 -0.0021 -0.0183
-0.2232 -0.0295 -0.1387 0.2170 -0.1749 -0.1551 0.1056 -0.1860 -0.0666 -0.1327 0.0212 0.1587 0.2496 -0.0154 -0.1683 0.0151
-0.2030 -0.0537 -0.0779 0.2442 -0.1616 -0.1466 0.1140 -0.2125 -0.0516 -0.1427 0.0289 0.1615 0.2641 -0.0336 -0.1704 -0.0032
0 0 0 0.2442 0 0 0.1140 0 0 0 0.0289 0.1615 0.2641 0 0 0
0 0 0 0.4884 0 0 0.2280 0 0 0 0 0.3230 0.5282 0 0 0
-0.1928 0.1723 0.1689 -0.0516 0.0387 -0.0276 -0.1027
-2.1474 -1.7823 -1.7856 -2.0062 -1.9158 -1.9822 -2.0573
1.9186 0.1357
"""  # noqa: E501


def run_alone(folder, code):
    """In a Python that finds this folder first, and cannot import the lab or what only the lab needs."""
    prelude = f"import sys; sys.path.insert(0, '.'); sys.modules.update(dict.fromkeys({ABSENT}))"
    return subprocess.check_output([sys.executable, "-I", "-c", f"{prelude}; {code}"], cwd=folder, text=True)


@pytest.mark.slow
def test_copied_to_an_empty_folder_it_trains_cora_to_its_usual_accuracy(tmp_path):
    shutil.copytree(ASSETS.parent / "gcn_core", tmp_path / "gcn_core")
    shutil.copytree(ASSETS / "graphs", tmp_path / "assets" / "graphs")
    words = "from gcn_core.data import built_in; print(len(built_in('computing').find('ethernet')))"
    found, *epochs, _, _, last = run_alone(
        tmp_path, f"{words}; import runpy; runpy.run_module('gcn_core', run_name='__main__')"
    ).splitlines()
    assert int(found) == len(gcn.load("computing").find("ethernet")) > 0 and len(epochs) == 200
    assert 0.79 < float(last.removeprefix("test accuracy ")) < 0.84


def test_the_walkthrough_prints_all_96_published_numbers_in_their_order(capsys):
    print_walkthrough()
    printed = [list(map(float, re.findall(r"-?\d+\.\d{4}", line))) for line in capsys.readouterr().out.splitlines()]
    published = [list(map(float, line.split())) for line in WALKTHROUGH.strip().splitlines()]
    assert sum(map(len, published)) == 96
    assert [row for row in printed if row in published] == published


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_graph_is_what_the_reader_of_untrusted_files_makes_of_its_file(name):
    checked = graph_from_arrays(np.load(ASSETS / "graphs" / f"{name}.npz"))
    assert checked.digest == built_in(name).digest and checked.notes == built_in(name).notes
    assert (checked.scaled("sum") != built_in(name).scaled_features).nnz == 0
