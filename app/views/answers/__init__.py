"""The Answers page: what someone with a graph of their own wants to know. Each tab has a file beside this one."""

from __future__ import annotations

from ...session import current
from ...widgets import views
from . import quality, rest, settings, suspects

VIEWS = {
    "settings": ("Find good settings", settings),
    "quality": ("How good is it?", quality),
    "suspects": ("Which labels look wrong?", suspects),
    "rest": ("Predict the rest", rest),
}


def show() -> None:
    VIEWS[views("answers", {key: title for key, (title, _) in VIEWS.items()})][1].show(current())
