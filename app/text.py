"""Users' text stays text: ids and names must never be read as Markdown, HTML or LaTeX."""

from __future__ import annotations

import html
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING

from gcn_core import InputError
from gcn_core.wording import quoted

if TYPE_CHECKING:
    from gcn_core import Graph
    from gcn_core.scores import Summary
    from gcn_lab.answers import Check
    from gcn_lab.runs import Recipe

RIVALS = {"majority": "Commonest class", "features": "Features alone", "label_propagation": "Label propagation"}


def plain(text: str) -> str:
    """For anything that Streamlit renders as Markdown."""
    # Streamlit finds links, icons, emoji and arrows after Markdown's escapes are gone; an invisible joiner stops it.
    text = re.sub(r"(?i)(:(?=\S)|@|www(?=\.)|[<>~-](?=[->=]))", "\\1\u2060", " ".join(text.split()))
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)


def in_terms_of(message: str, terms: Mapping[str, str]) -> str:
    """The library's messages name its keywords. Users' own text, which stands in quotes, stays as it is."""
    pattern = "|".join([*map(re.escape, terms), r'"[^"]*"'])
    return re.sub(pattern, lambda found: terms.get(found[0], found[0]), message)


def short(text: str, length: int = 26) -> str:
    """Cut in the middle, since long names tend to share a beginning and differ at the end."""
    return text if len(text) <= length else f"{text[: length // 3]}…{text[length // 3 + 1 - length :]}"


def clipped(text: str, length: int) -> str:
    """Cut at the end, as a sentence is."""
    return text if len(text) <= length else f"{text[: length - 1].rstrip()}…"


def without_common_start(names: Sequence[str]) -> list[str]:
    """Titles that all open with the same words would be cut down to those words."""
    columns = zip(*(name.split(" ")[:-1] for name in names), strict=False)
    start = " ".join(words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns))
    return [f"…{name[len(start) + 1 :]}" if len(start) > 4 and len(set(names)) > 2 else name for name in names]


def is_number(name: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[0-9]{1,15}(\.[0-9]+)?", name))


def read_number(text: str, what: str) -> float:
    """As it is written on a slide, with a decimal point or a decimal comma. `what` begins a refusal."""
    if re.search(r"(?<![\d,])[1-9]\d{0,2},\d{3}\b", text):
        raise InputError(f"{quoted(text)} could be thousands or a decimal. Write it with a point, or with no comma.")
    above, slash, below = text.replace("−", "-").replace(",", ".").partition("/")
    try:
        return float(above) / float(below) if slash else float(above)
    except (ValueError, ZeroDivisionError):
        raise InputError(f"{what} is a number such as 2, -0.5 or 1/3, not {quoted(text)}.") from None


def class_title(name: str) -> str:
    """A bare number would run into the figure beside it."""
    return f"class {name}" if is_number(name) else name


def class_titles(graph: Graph) -> list[str]:
    return list(map(class_title, graph.class_names))


def shortened(names: Sequence[str], length: int = 22) -> list[str]:
    """Names that would become alike are numbered."""
    cuts = [short(name, length) for name in names]
    counts = Counter(cuts)
    return [
        cut if counts[cut] == 1 else short(f"{number}. {name}", length)
        for number, (name, cut) in enumerate(zip(names, cuts, strict=True), 1)
    ]


def label(text: str, length: int = 26) -> str:
    """For Plotly, which renders some HTML and fills in %{…}. With # escaped, no name can pass for a theme colour."""
    return html.escape(short(text, length), quote=False).replace("#", "&#35;").replace("%{", "%&#123;")


def listed(things: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(things[:-1]), *things[-1:]]))


def scores_in_words(scores: Summary) -> str:
    return (
        f"{percent(scores.accuracy)}, macro-F1 {percent(scores.macro_f1)}; "
        f"always guessing the commonest class scores {percent(scores.majority_accuracy)}"
    )


def check_in_words(check: Check) -> str:
    def span(interval: tuple[float, float]) -> str:
        return " to ".join(map(percent, interval))

    return (
        f"Out of fold, accuracy is {percent(check.accuracy)} (95% interval {span(check.accuracy_interval)}), "
        f"and macro-F1 is {percent(check.macro_f1)} ({span(check.macro_f1_interval)})."
    )


def sureness_in_words(check: Check, confidence: float) -> str:
    covered, right = check.above(confidence)
    if not covered:
        return f"No node is predicted with a confidence of {confidence:.0%} or more."
    sure = f"{percent(covered)} of the nodes get a confidence of {confidence:.0%} or more"
    return f"{sure}, and {percent(right)} of those are right."


def recipe_in_words(recipe: Recipe) -> str:
    unit = "" if recipe.weight_unit == 1 else f", edge weights ÷ {recipe.weight_unit:.3g}"
    return f"feature scaling “{recipe.scaling}”, weight decay {recipe.weight_decay:g}{unit}"


def percent(share: float) -> str:
    return f"{share:.1%}" if math.isfinite(share) else "–"
