"""Controls that show a value held elsewhere, and a way to keep a page fresh while work goes on."""

from __future__ import annotations

import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from gcn_core import Config, InputError
from gcn_core.data import AUTO, BUILT_IN
from gcn_core.experiments import SETTINGS

from .session import current
from .state import link
from .work.pool import POOL

CHOICE_NAMES = {
    "both": "features and graph",
    "features": "features alone (MLP)",
    "graph": "graph alone",
    "all": "all layers",
    "first": "the first layer",
    "given": "as loaded",
    "relative": "divided by their median",
    "per_class": "labels per class",
    "percent": "percentages",
    "same_sizes": "redrawn alike",
    "gcn": "GCN",
    "sage": "GraphSAGE",
    "gat": "GAT",
    "elu": "ELU",
    "relu": "ReLU",
    "glorot": "Glorot",
    "tutorial": "The usual GCN",
    "pygcn": "Kipf's pygcn",
    "paper": "Kipf & Welling 2017",
}


def is_second_click(first: float) -> bool:
    """Whether a click on Pause or Cancel is only the other half of the double click that began the work."""
    return time.monotonic() - first < 0.5


def preset_title(name: str) -> str:
    return "Veličković et al. 2018" if name == "gat" else CHOICE_NAMES[name]


def value_in_words(value: object) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return (
        ("on" if value else "off") if isinstance(value, bool | np.bool_) else CHOICE_NAMES.get(str(value), str(value))
    )


def named_value(name: str, value: Any) -> str:
    """A value of this setting, or a lesson's arm, as the controls would show it."""
    if name in ("arm", "graph"):
        return BUILT_IN.get(value, str(value)) if name == "graph" else str(value)
    return preset_title(value) if name == "preset" else value_in_words(value)


def setting_in_words(name: str, value: object) -> str:
    return f"{SETTINGS[name].label.lower()} {named_value(name, value)}"


def settings_in_words(values: Mapping[str, object]) -> str:
    return ", ".join(setting_in_words(name, value) for name, value in values.items())


def guarded(action: Callable[..., object]) -> Callable[..., None]:
    """A callback whose refusal is shown at the top of the page."""

    def attempt(*arguments: Any) -> None:
        current().problems.clear()
        try:
            action(*arguments)
        except InputError as error:
            name, must, rest = str(error).partition(" must be ")
            current().problems.append(SETTINGS[name].label + must + rest if name in SETTINGS else str(error))

    return attempt


def bound(
    widget: Callable[..., Any],
    label: str,
    name: str,
    value: Any,
    change: Callable[[Any], object],
    **options: Any,
) -> None:
    """Show `value`, and call `change` when the user picks another.

    If the value has changed some other way, the widget gets a new key. Live updates carry the browser's widget
    values back to the server, and an old one in flight would otherwise look like the user's choice.
    """
    shown = st.session_state.setdefault("shown", {})  # by name: the widget's key, its value and its labels
    labels = list(map(options.get("format_func", str), options["options"])) if widget.__name__ == "selectbox" else []
    key, *held = shown.get(name, [None])
    if held != [value, labels]:  # the browser names a list's value by its label
        key = f"{name}--{secrets.token_hex(4)}"
    shown[name] = key, value, labels

    def changed() -> None:
        picked = st.session_state[key]
        if shown[name][0] == key and shown[name][1] != picked:
            shown[name] = key, picked, labels
            guarded(change)(picked)

    # As its default, not through session state: a browser that missed one run would send back the default instead.
    if widget.__name__ == "selectbox":
        options["index"] = None if value is None else list(options["options"]).index(value)
    else:
        options["default" if widget.__name__ in ("segmented_control", "pills", "multiselect") else "value"] = value
    widget(label, key=key, on_change=changed, **options)


def choice(widget: Callable[..., Any], label: str, name: str, default: Any, **options: Any) -> Any:
    """A page's own control. It keeps its value across pages, while that value is still on offer.

    With `drawn=False` it still has its value, and its place in the address.
    """
    visitor, in_link = current(), link.control(name)
    choices = visitor.choices
    if in_link and in_link in visitor.asked:
        with link.reported(visitor):
            choices[name] = link.read_choice(in_link, visitor.asked.pop(in_link), default, options)
    value, offered = choices.get(name, default), options.get("options")
    if offered is not None and not all(item in offered for item in (value if isinstance(value, list) else [value])):
        value = default
    if "max_value" in options:
        value = min(value, options["max_value"])
    if in_link and value != default:
        visitor.linked[in_link] = link.choice_text(value)
    if options.pop("drawn", True):
        bound(widget, label, name, value, partial(choices.__setitem__, name), **options)
    return value


def segments(
    label: str, name: str, options: Sequence[Any] | Mapping[Any, str], default: Any = None, **more: Any
) -> Any:
    """A row of choices, of which the first is the default unless one is given. A mapping gives each its label."""
    more |= {"format_func": options.get} if isinstance(options, Mapping) else {}
    keys = list(options)
    return choice(
        st.segmented_control,
        label,
        name,
        keys[0] if default is None else default,
        options=keys,
        required=True,
        wrap=True,
        **more,
    )


def views(page: str, titles: Mapping[str, str]) -> str:
    with st.container(key="views"):
        return str(segments("View", f"{page} view", titles, label_visibility="collapsed"))


def setting(name: str, slider: bool = False, **options: Any) -> None:
    """The control for one declared setting of the visitor's set-up, unless their model has no use for it."""
    visitor, declared = current(), SETTINGS[name]
    value = (visitor.setup.config.values() | visitor.setup.rule.values() | visitor.setup.synthetic.values())[name]
    if name in Config.declared() and name not in visitor.setup.config.in_effect():
        return
    widget: Callable[..., Any] = st.toggle
    check: Callable[[Any], object] = declared.check
    if declared.choices:
        widget = st.selectbox
        options |= {"options": declared.choices, "format_func": lambda word: CHOICE_NAMES.get(word, word)}
    elif declared.default == AUTO:  # a number or a word
        widget, check, value = (
            st.text_input,
            lambda text: declared.parse(text.strip() or AUTO),
            value if value == AUTO else f"{value:g}",
        )
    elif "options" in options:
        widget, options["options"] = st.select_slider, sorted({*options["options"], value})
    elif not isinstance(value, bool):
        widget = st.slider if slider else st.number_input
        options |= {"min_value": type(value)(declared.low), "max_value": type(value)(declared.high)}
        options |= {"format": "%g"} if isinstance(value, float) else {}
    bound(
        widget,
        declared.label,
        name,
        value,
        lambda new: visitor.change({name: check(new)}),
        help=declared.help,
        **options,
    )


def open_page(name: str) -> None:
    st.switch_page(st.session_state["pages"][name])


def inspect_node(row: int) -> None:
    visitor = current()
    visitor.experiment.playback.pause()
    visitor.node = visitor.experiment.graph.node_ids[row]
    open_page("inspect")


def wait_briefly(ready: Callable[[], bool], seconds: float) -> None:
    """Quick work shows sooner if the page waits for it than if it comes with the next live update."""
    POOL.serve(current())
    deadline = time.monotonic() + (seconds if POOL.active <= 2 else 0)
    while not ready() and time.monotonic() < deadline:
        time.sleep(0.005)


def live(
    draw: Callable[[], object], phase: Callable[[], object], slowest: float = 0.0, began_in: object = None
) -> None:
    """Call `draw` again and again while `phase()` is true. When its value changes, the whole page is drawn anew.

    `began_in` is the phase that the rest of the page was drawn for, if that was read earlier.
    """
    POOL.serve(current())
    began_in, tick = began_in or phase(), POOL.tick

    @st.fragment(run_every=max(tick, slowest) if began_in else None)
    def refresh() -> None:
        if drawn and (phase() != began_in or POOL.tick != tick):
            current()  # reading the session lets a click that is waiting go first, so that this cannot undo it
            st.rerun()
        draw()
        drawn.append(True)

    drawn: list[bool] = []
    refresh()
