"""The Compare page: finished runs side by side, and sweeps."""

from __future__ import annotations

from ...session import current
from ...widgets import views
from . import runs, sweeps


def show() -> None:
    view = views("compare", {"runs": "Your runs", "sweep": "Sweep a setting"})
    (runs if view == "runs" else sweeps).show(current())
