"""Controls that show a value held elsewhere, and a way to keep a page fresh while work goes on."""

from __future__ import annotations

import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from gcn_core import InputError
from gcn_core.data import AUTO, BUILT_IN, SettingError
from gcn_lab.experiments import DRAWN, SETTINGS, SYNTHETIC, why_idle

from .session import current
from .state.view import MAX_TEXT, Control
from .text import plain
from .work.pool import POOL

UNLINKED = "unlinked-"  # begins the key of a widget that is declared to be no part of the address
GRAPH_NAMES = BUILT_IN | {SYNTHETIC: "Synthetic", DRAWN: "Your drawing"}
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
        return GRAPH_NAMES.get(value, str(value)) if name == "graph" else str(value)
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
            current().problems.append(_in_words(error))

    return attempt


def _in_words(error: InputError) -> str:
    """A setting goes by its control's label."""
    if isinstance(error, SettingError) and error.name in SETTINGS:
        return f"{SETTINGS[error.name].label} {error.fault}"
    return str(error)


def starting(action: Callable[..., object]) -> Callable[..., None]:
    """As `guarded`, for work that goes by the boxes on screen. It never starts on the value that a box had before."""

    def attempt(*arguments: Any) -> None:
        for key in list(st.session_state.get("refused", ())):
            if message := _refusal(key):
                raise InputError(f"{message} Nothing was started.")
        action(*arguments)

    return guarded(attempt)


def _refusal(key: str) -> str:
    """Why the value that this box holds was refused, if it was."""
    typed, message = st.session_state.get("refused", {}).get(key, (None, ""))
    return str(message) if key in st.session_state and st.session_state[key] == typed else ""


def bound(
    widget: Callable[..., Any],
    label: str,
    name: str,
    value: Any,
    change: Callable[[Any], object],
    *,
    in_link: bool = True,
    keeps_refused: bool = False,
    **options: Any,
) -> None:
    """Show `value`, and call `change` when the user picks another. The address must follow, unless not `in_link`.

    With `keeps_refused`, a value that `change` refuses stays in the box, with the reason under it.

    If the value has changed some other way, the widget gets a new key. Live updates carry the browser's widget
    values back to the server, and an old one in flight would otherwise look like the user's choice.
    """
    shown = st.session_state.setdefault("shown", {})  # by name: the widget's key, its value and its labels
    labels = list(map(options.get("format_func", str), options["options"])) if widget.__name__ == "selectbox" else []
    key, *held = shown.get(name, [None])
    if held != [value, labels]:  # the browser names a list's value by its label
        key = f"{'' if in_link else UNLINKED}{name}--{secrets.token_hex(4)}"
    shown[name] = key, value, labels

    def changed() -> None:
        picked, (latest_key, before, _) = st.session_state[key], shown[name]
        if latest_key != key or before == picked:
            return
        shown[name] = key, picked, labels
        try:
            change(picked)
        except InputError as error:
            if not keeps_refused:
                raise
            shown[name] = key, before, labels
            st.session_state.setdefault("refused", {})[key] = picked, _in_words(error)

    # As its default, not through session state: a browser that missed one run would send back the default instead.
    if widget.__name__ == "selectbox":
        options["index"] = None if value is None else list(options["options"]).index(value)
    else:
        options["default" if widget.__name__ in ("segmented_control", "pills", "multiselect") else "value"] = value
    widget(label, key=key, on_change=guarded(changed), **options)
    if message := _refusal(key):
        st.error(plain(message))


def number_box(label: str, control: Control, value: float, change: Callable[[Any], object], **options: Any) -> None:
    """Streamlit is not told the range. It would turn the box red and tell us nothing, so the old value would stay."""
    check = control.as_setting(label).check
    options |= {"in_link": control.in_link, "keeps_refused": True}
    bound(st.number_input, label, control.name, value, lambda typed: change(check(typed)), **options)


def choice(
    widget: Callable[..., Any],
    label: str,
    name: str,
    default: Any,
    *,
    in_link: bool = True,
    drawn: bool = True,
    **options: Any,
) -> Any:
    """A page's own `Control`. It keeps its value across pages, while that value is still on offer.

    If it is not `drawn`, it still has its value, and its place in the address.
    """
    view = current().view
    limits = {"low": options.pop("min_value"), "high": options.pop("max_value")} if "max_value" in options else {}
    control = Control(name, default, options.get("options"), in_link=in_link, **limits)
    value, change = view.value(control), partial(view.choose, name)
    if not drawn:
        return value
    if widget is st.number_input:
        number_box(label, control, value, change, **options)
        return value
    if widget is st.slider:
        options |= {"min_value": control.low, "max_value": control.high}
    elif widget is st.text_input:
        options["max_chars"] = MAX_TEXT
    bound(widget, label, name, value, change, in_link=in_link, **options)
    return value


def latest(name: str, drawn_with: Any) -> Any:
    """A control's value, for a button's callback: text that was typed just before a click arrives together with it."""
    return current().view.choices.get(name, drawn_with)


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
    """The control for one declared setting, if the visitor's model has it. It is greyed out where it does nothing."""
    visitor, declared = current(), SETTINGS[name]
    setup = visitor.setup
    if name not in setup.values():
        return
    value, idle = setup.values()[name], why_idle(name, setup)
    options["help"] = f"{declared.help} It has no effect here: {idle}." if idle else declared.help
    options["disabled"] = bool(idle)

    def change(new: Any) -> None:
        visitor.change({name: declared.parse(new.strip() or AUTO) if isinstance(new, str) else new})

    widget: Callable[..., Any] = st.toggle
    if declared.choices:
        widget = st.selectbox
        options |= {"options": declared.choices, "format_func": lambda word: CHOICE_NAMES.get(word, word)}
    elif declared.default == AUTO:  # a number or a word
        widget, value = st.text_input, value if value == AUTO else f"{value:g}"
        options["keeps_refused"] = True
    elif "options" in options:
        widget, options["options"] = st.select_slider, sorted({*options["options"], value})
    elif slider:
        widget = st.slider
        options |= {"min_value": declared.kind(declared.low), "max_value": declared.kind(declared.high), "format": "%g"}
    elif not isinstance(value, bool):
        number_box(declared.label, Control(name, value, low=declared.low, high=declared.high), value, change, **options)
        return
    bound(widget, declared.label, name, value, change, **options)


def open_page(name: str) -> None:
    st.switch_page(st.session_state["pages"][name])


def inspect_node(row: int) -> None:
    visitor = current()
    visitor.experiment.playback.pause()
    visitor.view.node = visitor.experiment.graph.node_ids[row]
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
    began_in = began_in or phase()
    if began_in:
        current().view.expect_more()
    watch(draw, phase, slowest, began_in)


def watch(draw: Callable[[], object], phase: Callable[[], object], slowest: float, began_in: object) -> None:
    """As `live`, for what is no work of this page's and may never end."""
    tick = POOL.tick

    @st.fragment(run_every=max(tick, slowest) if began_in else None)
    def refresh() -> None:
        if drawn and (phase() != began_in or POOL.tick != tick):
            current()  # reading the session lets a click that is waiting go first, so that this cannot undo it
            st.rerun()
        draw()
        drawn.append(True)

    drawn: list[bool] = []
    refresh()
