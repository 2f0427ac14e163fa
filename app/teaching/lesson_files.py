"""Finding and reading lessons. Every mistake is found here, and named with its key.

docs/teaching.md gives the format.
"""

from __future__ import annotations

import difflib
import hashlib
import os
import re
import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from gcn_core import InputError
from gcn_core.data import ASSETS
from gcn_core.wording import quoted
from gcn_lab.experiments import MAX_TRIALS, METHODS, NETWORKS, SETTINGS, Setup, Trial, require_effect
from gcn_lab.importing import reading

from . import blackboard
from .lesson import FIGURES, PLACEHOLDER, WORKED, Arm, Lesson, Quote
from .measures import MEASURES

FOLDER_VARIABLE = "GCN_EXPLORER_LESSONS"
SEEDS = ("seed", "split_seed", "graph_seed")
COUNTS = ("nodes", "edges", "train", "val", "test")
KEYS = ("title", "figure", "measures", "repeats", "reseed", "node", "choices", "answer", "setup", "vary", "arms", "try")
ARM_KEYS = ("method", "published", "own_graph")
KINDS = {str: "text in quotes", int: "a whole number", float: "a number", list: "a list in [brackets]", dict: "a table"}
MAX_BYTES, MAX_ARMS, MAX_MAPS, MAX_CHOICES = 100_000, 10, 4, 8


@dataclass(frozen=True)
class Course:
    lessons: dict[str, Lesson]  # by their names in links, with their numbers in their titles
    mistakes: list[str]


def _files(folder: Path) -> list[Path]:
    """10 comes after 9."""
    return sorted(
        (path for path in folder.glob("*.md") if path.stem.lower() != "readme"),
        key=lambda path: re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), path.name),
    )


def course() -> Course:
    """Ours keep their names and numbers, whatever a teacher's files are called."""
    lessons: dict[str, Lesson] = {}
    mistakes, folder = [], os.environ.get(FOLDER_VARIABLE)
    files = [(path, True) for path in _files(ASSETS / "lessons")]
    if folder and not Path(folder).is_dir():
        mistakes.append(f"{FOLDER_VARIABLE} names no folder.")
    files += [(path, False) for path in _files(Path(folder))] if folder else []
    taken: set[str] = set()
    for path, is_ours in files:
        name, number = path.stem, re.match(r"[0-9]+", path.stem)
        while name.lower() in taken:
            name = f"extra-{name}"
        taken.add(name.lower())
        try:
            lesson = read_lesson(path)
        except InputError as error:
            mistakes.append(str(error))
            continue
        title = f"{number[0]}. {lesson.title}" if is_ours and number else f"Extra: {lesson.title}"
        twice = title in (each.title for each in lessons.values())
        lessons[name] = replace(lesson, title=f"{title} ({name})" if twice else title)
    return Course(lessons, mistakes)


def read_lesson(path: Path) -> Lesson:
    with reading(path.name, "a lesson"), _within(path.name):
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"A lesson holds up to {MAX_BYTES:,} bytes.")
        try:
            return _parsed(path.read_text("utf-8-sig"))
        except UnicodeDecodeError:
            raise InputError("Save it as UTF-8.") from None


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


@lru_cache(maxsize=256)
def _parsed(text: str) -> Lesson:
    _, *parts = re.split(r"(?m)^\+\+\+[ \t]*$", text, maxsplit=2)
    if len(parts) != 2:
        raise InputError("Its experiment must stand between two lines of +++.")
    try:
        front = tomllib.loads(parts[0])
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"Its experiment could not be read as TOML: {error}.") from None
    _, *pieces = re.split(r"(?mi)^## +(predict|explain|try)[ \t]*$", parts[1])
    if sorted(map(str.lower, pieces[::2])) != ["explain", "predict", "try"]:
        raise InputError("It needs each of the headings ## Predict, ## Explain and ## Try, once.")
    texts = {heading.lower(): text.strip() for heading, text in zip(pieces[::2], pieces[1::2], strict=True)}
    lesson = _lesson(hashlib.sha256(text.encode()).hexdigest(), deepcopy(front), texts)
    _check_figure(lesson)
    _check_effects(lesson, front)
    _check_hidden_layers(lesson)
    return lesson


def _take(table: dict[str, Any], key: str, kind: type, default: Any) -> Any:
    value = table.pop(key, default)
    if value is not default and type(value) is not kind and (kind, type(value)) != (float, int):
        raise InputError(f"{key} must be {KINDS[kind]}, not {value!r:.40}.")
    return value


def _among(key: str, value: Any, allowed: Collection[str]) -> Any:
    if not isinstance(value, str) or value not in allowed:
        raise InputError(f"{key} must be one of {', '.join(allowed)}, not {value!r:.40}.")
    return value


def _names(table: dict[str, Any], key: str, allowed: Collection[str], default: list[str]) -> list[str]:
    """One name alone needs no brackets."""
    given = [table.pop(key)] if isinstance(table.get(key), str) else _take(table, key, list, default)
    return list(dict.fromkeys(_among(key, name, allowed) for name in given))


def _refuse_others(table: dict[str, Any], known: Collection[str]) -> None:
    for key in (key for key in table if key not in known):
        labels = {SETTINGS[name].label.lower(): name for name in known if name in SETTINGS}
        spellings = {name: name for name in known} | labels
        close = [spellings[each] for each in difflib.get_close_matches(key, list(spellings), 1)]
        places = {"above the first [table]": KEYS, "under [setup] or in an arm": SETTINGS, "in an arm": ARM_KEYS}
        hints = [f" It belongs {place}." for place, keys in places.items() if key in keys]
        hint = next(iter([*hints, *(f" Did you mean {name}?" for name in close)]), "")
        raise InputError(f"There is no key called {key!r:.40} here.{hint}")


def _changed(setup: Setup, changes: dict[str, Any]) -> Setup:
    _refuse_others(changes, SETTINGS)
    return setup.changed(changes)


def _arm(name: str, table: Any, setup: Setup, reseed: list[str]) -> Arm:
    if not isinstance(table, dict):
        raise InputError("An arm is a table of settings, such as [arms.Wide] and then hidden = 64.")
    method, seeds = _among("method", table.pop("method", "trained"), METHODS), _names(table, "reseed", SEEDS, reseed)
    published, own = _take(table, "published", float, None), _take(table, "own_graph", dict, None)
    if published is not None and not 1 < published <= 100:
        raise InputError(f"published must be in percent, such as 81.5, not {published:g}.")
    with _within("own_graph"):
        _refuse_others(own or {}, (*COUNTS, "fingerprint"))
        own = own and {key: _take(own, key, int if key in COUNTS else str, None) for key in list(own)}
    _changed(setup, table)
    return Arm(name, table, method, seeds, published, own)


def _vary(table: dict[str, Any]) -> dict[str, list[Any]]:
    _refuse_others(table, SETTINGS)
    if len(table) > 1:
        raise InputError("It holds one setting.")
    if "seed" in table:
        raise InputError("seed cannot vary here, since repeats is the number of seeds.")
    vary = {name: [SETTINGS[name].check(value) for value in _take(table, name, list, None)] for name in list(table)}
    for name, values in vary.items():
        if not values or len(set(values)) < len(values):
            raise InputError(f"{name} needs one value or more, each of them once.")
    return vary


def _lesson(version: str, front: dict[str, Any], texts: dict[str, str]) -> Lesson:
    _refuse_others(front, KEYS)
    if not (title := _take(front, "title", str, "").strip()):
        raise InputError("title is missing.")
    tables = {key: _take(front, key, dict, {}) for key in ("setup", "vary", "arms", "try")}
    reseed, repeats = _names(front, "reseed", SEEDS, ["seed"]), _take(front, "repeats", int, 5)
    with _within("[setup]"):
        setup = _changed(Setup(), tables["setup"])
    with _within("[vary]"):
        vary = _vary(tables["vary"])
    with _within("[try]"):
        page = _among("page", tables["try"].pop("page", "train"), ("train", "inspect"))
        _refuse_others(tables["try"], SETTINGS)
        try_setup = setup.varied(tables["try"])
    arms = []
    for name, table in (tables["arms"] or {"GCN": {}}).items():
        with _within(f"[arms.{name}]"):
            arms.append(_arm(name, table, setup, reseed))
    if len(arms) > MAX_ARMS or all(arm.own_graph for arm in arms):
        raise InputError(f"[arms] holds up to {MAX_ARMS} arms, and at least one must have no own_graph.")
    if not 1 <= repeats * len(arms) * max([1, *map(len, vary.values())]) <= MAX_TRIALS:
        raise InputError(f"repeats × arms × values must come to between 1 and {MAX_TRIALS:,} runs.")
    choices, answer = _take(front, "choices", list, []), _take(front, "answer", str, "")
    if (
        len(choices) == 1
        or len(choices) > MAX_CHOICES
        or len({each for each in choices if isinstance(each, str)}) < len(choices)
    ):
        raise InputError(f"choices must be from 2 to {MAX_CHOICES} different texts in quotes.")
    if answer and answer not in choices:
        raise InputError(f"answer must be one of the choices, not {quoted(answer)}.")
    node = front.pop("node", "")
    lesson = Lesson(
        version=version,
        title=title,
        predict=texts["predict"],
        choices=tuple(choices),
        answer=answer,
        explain=texts["explain"],
        quotes={},
        try_this=texts["try"],
        try_setup=try_setup,
        try_page=page,
        setup=setup,
        arms=tuple(arms),
        vary=vary,
        repeats=repeats,
        figure=_among("figure", front.pop("figure", "bars"), FIGURES),
        measures=(),
        node=str(node),
    )
    return _with_quotes(lesson, _names(front, "measures", MEASURES, []))


def _with_quotes(lesson: Lesson, measures: list[str]) -> Lesson:
    """Whatever the text quotes is plotted too."""
    if PLACEHOLDER.search(lesson.predict + lesson.try_this):
        raise InputError("Only the text under ## Explain can quote results.")
    if "{{" in (rest := PLACEHOLDER.sub("", lesson.explain)):
        raise InputError(f"Under ## Explain, {quoted(rest[rest.index('{{') :])} has no two closing braces.")
    quotes = {}
    for text in PLACEHOLDER.findall(lesson.explain):
        with _within(f"{{{{{text:.80}}}}}"):
            if "\n\n" in text:
                raise InputError("It has no closing braces in its paragraph.")
            quotes[text] = _quote(lesson, *(" ".join(part.split()) for part in text.split("|")))
    measures = list(
        dict.fromkeys([*measures, *(quote.measure for quote in quotes.values() if quote.measure in MEASURES)])
    )
    for name in measures:
        if not any(arm.method in MEASURES[name].methods for arm in lesson.arms):
            raise InputError(f"measures has {name}, which the method of no arm gives.")
    usual = [] if lesson.figure == "convolution" else ["test_accuracy"]
    return replace(lesson, quotes=quotes, measures=tuple(measures or usual))


def _quote(lesson: Lesson, name: str, *where: str) -> Quote:
    if lesson.figure == "convolution" and name in WORKED and not where:
        return Quote(name)
    measure, arms = _among("Its measure", name.removesuffix("_sd"), MEASURES), {arm.name: arm for arm in lesson.arms}
    if len(where) != 1 + len(lesson.vary):
        raise InputError(f"It needs {' | '.join(['measure', 'arm', *lesson.vary])}.")
    arm, value = arms[_among("Its arm", where[0], arms)], None
    if arm.method not in MEASURES[measure].methods:
        raise InputError(f"The method {arm.method} gives no {measure}.")
    if name != measure and lesson.repeats == 1:
        raise InputError("A spread needs repeats of 2 or more.")
    for setting, values in lesson.vary.items():
        if (value := SETTINGS[setting].parse(where[1])) not in values:
            raise InputError(f"[vary] does not give {setting} the value {where[1]}.")
    return Quote(measure, name != measure, arm.name, value)


def _check_figure(lesson: Lesson) -> None:
    figure = lesson.figure
    if figure == "lines" and not lesson.vary:
        raise InputError('figure = "lines" needs a setting under [vary].')
    if lesson.vary and figure in ("curves", "maps", "convolution"):
        raise InputError(f'[vary] does not go with figure = "{figure}".')
    with _within("[vary]"):  # values that are fine alone, but not with an arm's
        trials = [trial for _, trial in replace(lesson, repeats=1).experiment().trials]
    networks = [trial.setup for trial in trials if trial.method in NETWORKS]
    if figure in ("curves", "maps", "convolution") and not networks:
        raise InputError(f'figure = "{figure}" needs an arm that is a network.')
    if figure == "maps":
        if any(arm.own_graph for arm in lesson.arms) or len({setup.unsplit for setup in networks}) > 1:
            raise InputError('figure = "maps" needs every arm on the same graph.')
        if len(networks) > MAX_MAPS:
            raise InputError(f'figure = "maps" has room for {MAX_MAPS} arms.')
    if figure in ("convolution", "aggregates", "waves"):
        _check_small(lesson, lesson.pictured)


def _check_effects(lesson: Lesson, front: dict[str, Any]) -> None:
    """Runs that seemed to differ and did not would teach that a setting does not matter. `front` is as written."""
    trials = [trial for arm in lesson.arms for trial in lesson.variants(arm)]
    with _within("[setup]"):
        require_effect(front.get("setup", {}), [*trials, Trial(lesson.try_setup)])
    with _within("[vary]"):
        require_effect(lesson.vary, trials)
    with _within("reseed"):
        require_effect(_names(front, "reseed", SEEDS, []), trials)
    with _within("[try]"):
        require_effect(front.get("try", {}).keys() - {"page"}, [Trial(lesson.try_setup)])
    for arm in lesson.arms:
        with _within(f"[arms.{arm.name}]"):
            if twice := arm.changes.keys() & lesson.vary:
                raise InputError(f"{twice.pop()} is under [vary], so an arm cannot set it.")
            own_seeds = _names(front.get("arms", {}).get(arm.name, {}), "reseed", SEEDS, [])
            require_effect([*arm.changes, *own_seeds], lesson.variants(arm))


def _check_hidden_layers(lesson: Lesson) -> None:
    def has_one(trial: Trial) -> bool:
        return trial.method in NETWORKS and trial.setup.config.layers > 1

    for name in (name for name in lesson.measures if MEASURES[name].of_hidden_layer):
        if not any(has_one(trial) for arm in lesson.arms for trial in lesson.variants(arm)):
            raise InputError(f"{name} is of the hidden layer, and a network of one layer has none.")
    arms = {arm.name: arm for arm in lesson.arms}
    for text, quote in lesson.quotes.items():
        if quote.measure in MEASURES and MEASURES[quote.measure].of_hidden_layer:
            point = dict.fromkeys(lesson.vary, quote.value)
            if not has_one(Trial(lesson.setup.varied(arms[quote.arm].changes | point))):
                raise InputError(f"{{{{{text:.80}}}}} is of the hidden layer, and a network of one layer has none.")


def _check_small(lesson: Lesson, setup: Setup) -> None:
    limit = f"{blackboard.MAX_NODES} nodes and {blackboard.MAX_FEATURES} features"
    if (setup.is_synthetic and setup.synthetic.nodes > blackboard.MAX_NODES) or not blackboard.fits(
        setup.graph(), setup.config
    ):
        raise InputError(f'figure = "{lesson.figure}" needs a graph of up to {limit}.')
    if lesson.figure == "convolution":
        if setup.config.conv != "gcn" or any(arm.own_graph for arm in lesson.arms):
            raise InputError('figure = "convolution" needs conv = "gcn", and no own_graph.')
        _among("node", lesson.node, setup.graph().node_ids)
