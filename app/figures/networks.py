"""One node's neighbourhood, with what its edges weigh and carry."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_core import Graph
from gcn_lab.inspection import Neighbourhood
from gcn_lab.runs import Activations

from ..text import class_titles, clipped, label, without_common_start
from . import style
from .colouring import class_groups
from .maps import stretched
from .style import Figure

# Outside the rings, for nodes that an edit has joined to one within them.
CORNERS = np.array([(x * across, y * up) for across, up in ((1.05, 1), (0.65, 1.1)) for x in (-1, 1) for y in (1, -1)])
LINE = "rgba(128,128,128,0.6)"


@dataclass(frozen=True, eq=False)
class Web:
    """Laid out by the graph as it was, so that nothing moves when an edge is cut or added."""

    nodes: np.ndarray  # graph rows; the first is in the middle
    hops: np.ndarray
    xy: np.ndarray
    pairs: np.ndarray  # edges × 2, indices into `nodes`: the inner end, then the outer
    spokes: np.ndarray  # whether each edge is the one that places its outer end
    cut: np.ndarray
    joined: np.ndarray
    rings: int  # 0 if the nodes have places of their own

    def entries(self, matrix: sp.csr_matrix) -> np.ndarray:
        """What each edge's inner end takes from its outer end."""
        return np.ravel(matrix[*self.nodes[self.pairs].T]) if len(self.pairs) else np.zeros(0)


def web_of(around: Neighbourhood, original: Graph, edited: Graph, places: np.ndarray | None = None) -> Web:
    """A drawn graph has `places` of its own, one for each row."""
    nodes = around.nodes
    beyond = np.zeros(0, int)
    if edited is not original:
        added = (edited.adjacency[nodes].sign() > original.adjacency[nodes].sign()).tocsr()
        beyond = np.setdiff1d(added.indices, nodes)[: len(CORNERS)]
    nodes, hops = np.append(nodes, beyond), np.append(around.hops, np.full(len(beyond), 2))
    among = {graph: graph.adjacency[nodes][:, nodes].toarray() != 0 for graph in {original, edited}}
    before, after = among[original], among[edited]
    pairs = np.argwhere(np.triu(before | after))
    parents = np.append(around.parents, np.full(len(beyond), -1))
    was, is_now = before[*pairs.T], after[*pairs.T]
    xy = np.vstack([_radial(around), CORNERS[: len(beyond)]])
    count = int(around.hops.max())
    if places is not None:
        xy, count = stretched(places)[nodes] * 0.9, 0
    return Web(nodes, hops, xy, pairs, parents[pairs[:, 1]] == pairs[:, 0], ~is_now, ~was, count)


def _radial(around: Neighbourhood) -> np.ndarray:
    """Each neighbour gets a wedge, wider the more nodes lie beyond it."""
    first = np.flatnonzero(around.hops == 1)
    children = [np.flatnonzero((around.parents == parent) & (around.hops == 2)) for parent in first]
    shares = np.array([1.5 + 0.5 * len(beyond) for beyond in children])
    edges = 2 * np.pi * np.concatenate([[0], np.cumsum(shares)]) / (shares.sum() or 1)
    angles = np.zeros(len(around.nodes))
    for parent, beyond, start, end in zip(first, children, edges, edges[1:], strict=False):
        angles[parent] = (start + end) / 2
        angles[beyond] = np.linspace(start, end, 2 * len(beyond) + 1)[1::2]
    radii = np.array([0, 0.62, 1] if around.hops.max() == 2 else [0, 1])[around.hops]
    return radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


def lines(xy: np.ndarray, pairs: np.ndarray, width: float, colour: str, dash: str = "solid") -> dict[str, Any]:
    path = np.full((len(pairs), 3, 2), np.nan)  # a gap after each edge
    path[:, :2] = xy[pairs]
    line = {"mode": "lines", "line": {"width": width, "color": colour, "dash": dash}, "hoverinfo": "skip"}
    return {"type": "scatter", "x": path[..., 0].ravel(), "y": path[..., 1].ravel(), "showlegend": False} | line


def handles(xy: np.ndarray, rows: np.ndarray, pairs: np.ndarray, texts: list[str], widths: np.ndarray) -> Figure:
    """Plotly takes no click on a line, so this tells browser/picking.js of the edges. A click gives two ends' rows.

    It has an unseen point on each edge, for the keyboard. A faint edge has the width 0, and gives way to the others.
    """
    middles = xy[pairs].mean(axis=1)
    return {
        "type": "scatter",
        "mode": "markers",
        "x": middles[:, 0],
        "y": middles[:, 1],
        "customdata": rows[pairs].tolist(),
        "hovertext": texts,
        "meta": {"edges": {"ends": xy[pairs].tolist(), "widths": widths.tolist()}},
        "marker": {"size": 8, "opacity": 0, "color": style.GREY},
        "showlegend": False,
    }


def by_class(graph: Graph, nodes: np.ndarray, xy: np.ndarray, sizes: np.ndarray, texts: list[str]) -> list[Figure]:
    """A click gives the node's row."""
    groups, members = class_groups(graph, graph.labels[nodes])
    return [
        {"type": "scatter", "mode": "markers", "name": label(clipped(group.name, 16)), "x": xy[at, 0], "y": xy[at, 1]}
        | {"customdata": nodes[at].tolist(), "hovertext": [texts[i] for i in at], "hoverinfo": "text"}
        | {"marker": {"color": group.colour, "symbol": group.symbol, "size": sizes[at].tolist(), **_SOLID}}
        for number, group in enumerate(groups)
        if len(at := np.flatnonzero(members == number))
    ]


_SOLID = {"opacity": 1, "line": {"width": 0}}


def rings(name: str, xy: np.ndarray, sizes: np.ndarray, width: float, **marker: Any) -> Figure:
    place = {"type": "scatter", "mode": "markers", "x": xy[:, 0], "y": xy[:, 1], "hoverinfo": "skip"}
    marker |= {"size": sizes.tolist(), "opacity": 1, "line": {"width": width}}
    return place | {"name": name, "legendrank": 2000, "marker": marker}


def brief(value: float) -> str:
    return (f"{value:.0f}" if 100 <= abs(value) < 1e5 else f"{value:.2g}").replace("e-0", "e-").replace("-", "−")


def wave(web: Web, title: str, values: np.ndarray) -> Figure:
    """For browser/waves.js: a value for each edge, or NaN where none travels. The largest few are written out."""
    sent, largest = np.flatnonzero(np.isfinite(values)), style.magnitude(values)
    written = sent[np.lexsort((-np.abs(values[sent]), web.pairs[sent, 0] > 0))[:5]]
    messages = [
        {"from": web.xy[outer].tolist(), "to": web.xy[inner].tolist(), "strength": float(values[at] / largest)}
        | {"text": brief(values[at]) if at in written else ""}
        for at, (inner, outer) in zip(sent, web.pairs[sent], strict=True)
    ]
    return {"title": title, "messages": messages}


def neighbourhood_figure(
    graph: Graph,
    web: Web,
    activations: Activations,
    weights: np.ndarray,
    symbol: str,
    *,
    contributions: np.ndarray | None,
    picked: int | None,
    waves: list[Figure],
    height: int,
) -> Figure:
    """Shape and fill are the true class, or the fill is each node's contribution.

    `symbol` names the edges' `weights`. Without one they have none to show.
    """
    xy, nodes, pairs = web.xy, web.nodes, web.pairs
    sizes, names, classes = np.array([26, 17, 11])[web.hops], graph.names(nodes), [*class_titles(graph), "unlabelled"]
    texts = [
        f"<b>{label(name, 60)}</b><br>true: {label(classes[graph.labels[node]], 60)}<br>"
        f"predicted: {label(classes[activations.predictions[node]], 60)}, {activations.confidence[node]:.0%} sure"
        + ("" if contributions is None else f"<br>contributes {contributions[node]:.3g}")
        for node, name in zip(nodes, names, strict=True)
    ]
    about_edges = [
        f"{label(names[inner])} – {label(names[outer])}<br>"
        + ("click to mend" if cut else f"{symbol} = {weight:.3g}; click to cut" if symbol else "click to cut")
        for (inner, outer), weight, cut in zip(pairs, weights, web.cut, strict=True)
    ]
    shares = None if contributions is None else contributions[nodes]
    traces, widths = _edges(web, weights, symbol, shares)
    traces.append(handles(xy, nodes, pairs, about_edges, widths))

    trains = graph.set_of[nodes] == 0
    traces.append(rings("training node", xy[trains], sizes[trains] + 11, 1.5, symbol="square-open", color=style.INK))
    if picked is not None:
        chosen = nodes == picked
        traces.append(rings("to be joined", xy[chosen], sizes[chosen] + 20, 3, symbol="circle-open", color=style.INK))
    marks = by_class(graph, nodes, xy, sizes, texts)
    if contributions is None:
        guesses = activations.predictions[nodes]
        wrong = guesses != graph.labels[nodes]
        marker = {
            "symbol": [f"{style.symbol(c)}-open" for c in guesses[wrong]],
            "color": [*map(style.colour, guesses[wrong])],
        }
        traces.append(rings("other prediction", xy[wrong], sizes[wrong] + 13, 2.5, **marker))
    for mark in marks if contributions is not None else ():
        fill = {"color": contributions[mark["customdata"]], "coloraxis": "coloraxis"}  # type: ignore[index]
        mark["marker"] |= fill | {"line": {"width": 1, "color": style.INK}}
    below = 8 + 19 * min(3, math.ceil((len(marks) + 2) / 3))
    reach = 1.65 if web.rings == 1 else 1.25  # one ring has its names beside it
    limit = 1.0 if shares is None else style.magnitude(shares)
    return style.figure(
        traces + marks,
        height,
        xaxis=style.blank_axis(range=[-reach, reach], fixedrange=True),
        yaxis=style.blank_axis(range=[-1.3, 1.3], fixedrange=True),
        annotations=_weights_written(web, weights) if symbol and shares is None else [],
        coloraxis={"colorscale": style.DIVERGING, "cmin": -limit, "cmax": limit, "showscale": False},
        margin={"l": 4, "r": 4, "t": 4, "b": below, "autoexpand": False},  # a change of legend must not move the nodes
        hovermode=False,
        meta={
            "waves": waves,
            "names": _names(web, names, sizes + 11 * trains, shares),
            "narrow": {"height": height + 70, "margin": {"b": below + 20}},
        },
        **style.legend_below(font={"size": 12}, itemclick=False, maxheight=below + 20),
    )


def _edges(web: Web, weights: np.ndarray, symbol: str, shares: np.ndarray | None) -> tuple[list[Figure], np.ndarray]:
    """With the width of each, as `handles` takes it."""
    bold = (web.spokes | web.joined | (not web.rings)) & ~web.cut
    colours = np.where(web.joined, style.COLOURS[2], LINE)
    widths = np.ceil((5 if symbol else 2) * weights / style.magnitude(weights[bold]))
    if shares is not None:  # each edge shows the share of the node at its outer end
        sent = shares[web.pairs[:, 1]]
        colours, widths = (
            np.where(sent > 0, style.POSITIVE, style.NEGATIVE),
            np.round(9 * np.abs(sent) / style.magnitude(shares)),
        )
    elif symbol == "α":  # on one scale for every epoch, so that an edge is seen to swell
        widths = np.ceil(2 * np.minimum(20 * weights, 12)) / 2
    traces = [lines(web.xy, web.pairs[~bold & ~web.cut], 0.8, "rgba(128,128,128,0.3)")]
    traces += [
        lines(web.xy, web.pairs[bold & (widths == width) & (colours == colour)], max(width, 0.5), colour)
        for width, colour in sorted({*zip(widths[bold].tolist(), colours[bold].tolist(), strict=True)})
    ]
    traces.append(lines(web.xy, web.pairs[web.cut], 2, style.COLOURS[5], "6px,5px"))
    return traces, np.select([web.cut, bold], [2, np.maximum(np.nan_to_num(widths), 0.5)], 0)


def _weights_written(web: Web, weights: np.ndarray) -> list[Figure]:
    """On as many edges as have room; hovering gives the rest."""
    hops, inner = web.hops, int((web.hops == 1).sum())
    reach = 2 if len(hops) <= 10 else 1 if inner <= 8 or web.rings == 1 else 0
    written = np.flatnonzero((web.spokes & (hops[web.pairs[:, 1]] <= reach) | web.joined | (not web.rings)) & ~web.cut)
    written = written[:: 1 + len(written) // 11]
    places = 0.45 * web.xy[web.pairs[written, 0]] + 0.55 * web.xy[web.pairs[written, 1]]
    look = {"showarrow": False, "font": {"size": 13}, "bgcolor": style.PAPER, "borderpad": 0}
    return [
        {"text": brief(weight), "x": x, "y": y} | look
        for weight, (x, y) in zip(weights[written], places.tolist(), strict=True)
    ]


def _names(web: Web, names: list[str], sizes: np.ndarray, shares: np.ndarray | None) -> list[Figure]:
    """For browser/names.js: the largest shares first, or else the inner ring. The page names the middle one."""
    order = np.arange(len(names)) if shares is None else np.argsort(-np.abs(shares), kind="stable")
    names = without_common_start([clipped(name, 200) for name in names])
    return [
        {"x": float(web.xy[at, 0]), "y": float(web.xy[at, 1]), "size": int(sizes[at])}
        | {"name": clipped(names[at], 40) if at or not web.rings else ""}
        | {"value": brief(shares[at]) if shares is not None and (rank < 6 or not at) else ""}
        for rank, at in enumerate(order.tolist())
    ]
