"""Where a logit comes from, and what a hidden unit responds to."""

from __future__ import annotations

from typing import Any

import numpy as np
import streamlit as st

from gcn_core import InputError
from gcn_lab.inspection import Explanation, unit_profile

from ...chart import chart
from ...figures.bars import classes_figure, largest_figure, nodes_figure
from ...teaching.sums import number
from ...text import class_title, class_titles, label, listed, plain, short
from ...widgets import choice
from ...work.playback import Moment

HELD_FIXED = {"attention": "the attention", "elu": "ELU's factors"}


def show(moment: Moment, node_id: str) -> Explanation | None:
    try:
        explanation = _breakdown(moment, node_id)
    except InputError as error:
        explanation = None
        st.info(plain(str(error)))
    if moment.run.task.hidden_width and not moment.run.config.model:
        _unit(moment, node_id, int(np.abs(explanation.by_unit).argmax()) if explanation else 0)
    return explanation


def _breakdown(moment: Moment, node_id: str) -> Explanation:
    run, graph = moment.run, moment.run.graph

    def class_box(title: str, prefix: str, none: str) -> str | None:
        index = choice(
            st.selectbox,
            title,
            prefix,
            -1,
            options=range(-1, graph.num_classes),
            width=230,
            format_func=lambda c: f"{prefix} {none if c < 0 else short(class_titles(graph)[c], 60)}",
            label_visibility="collapsed",
        )
        return None if index < 0 else graph.class_names[index]

    with st.container(horizontal=True, vertical_alignment="center"):
        target, against = (
            class_box("Class", "for", "the predicted class"),
            class_box("Against", "against", "no other class"),
        )
        found = run.explain(node_id, moment.epoch, target=target, against=against)
        what = "The logit" if against is None else "The difference in logits"
        how = "This is a breakdown; What if shows what removing something does."
        if run.config.model:
            how = "Each share is gradient × input, and the remainder is what that leaves unexplained."
        elif found.held_fixed:
            fixed = listed([HELD_FIXED[name] for name in found.held_fixed])
            how = f"That is exact with {fixed} held fixed; in What if, everything follows an edit."
        st.markdown(f"{what} is **{number(found.logit)}**, and each chart adds up to it. {how}")
    units = [f"unit {unit}" for unit in range(len(found.by_unit))]
    beside, after = {"biases": found.bias}, {"last bias": found.output_bias}
    if run.config.model:
        beside["remainder"] = round(found.remainder, 5)
        after["remainder"] = round(found.logit - float(found.by_unit.sum()) - found.output_bias, 5)
    figures = [
        nodes_figure("By source node", graph, found.by_node, graph.row(node_id), beside),
        largest_figure("By input feature", run.task.feature_names, found.by_feature, beside),
        *([largest_figure("By hidden unit", units, found.by_unit, after)] if units else []),
    ]
    about = f"why {short(graph.names([graph.row(node_id)])[0], 80)} gets {short(class_title(found.target), 60)}"
    for index, (column, figure) in enumerate(zip(st.columns([4, 3, 3]), figures, strict=False)):
        with column:
            figure["layout"]["meta"] = {"about": label(f"{about} at epoch {moment.epoch}", 200)}
            chart(f"why-{index}", figure, "Contributions to the logit")
    st.caption(
        f"Orange speaks for {plain(short(class_title(found.target)))}, and blue against. ▶ marks this node, and each "
        "node's true class follows its name. All of this is in evaluation mode."
    )
    return found


def _unit(moment: Moment, node_id: str, strongest: int) -> None:
    run, graph = moment.run, moment.run.graph
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("#### Hidden unit", width="content")
        limits: dict[str, Any] = {"min_value": 0, "max_value": run.config.hidden - 1}
        unit = choice(
            st.number_input,
            "Hidden unit",
            "profiled",
            strongest,
            **limits,
            label_visibility="collapsed",
            width=130,
        )
        profile = unit_profile(run, unit, moment.epoch)
        active = f"It is alive: not zero for {np.mean(profile.values != 0):.0%} of the nodes."
        st.markdown("**It is dead:** zero for every node, so no gradient reaches it." if profile.dead else active)
    figures = (
        largest_figure("Strongest feature weights", run.task.feature_names, profile.feature_weights),
        nodes_figure("Strongest nodes", graph, profile.values, graph.row(node_id)),
        classes_figure("Mean by class", graph, profile.class_means),
    )
    for index, (column, figure) in enumerate(zip(st.columns([3, 4, 3]), figures, strict=True)):
        with column:
            chart(f"unit-{index}", figure, f"What hidden unit {unit} responds to")
