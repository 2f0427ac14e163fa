"""When a score is no longer a fair estimate."""

from __future__ import annotations

from gcn_core.wording import counted

from ..state.visitor import Visitor


def unfair_score(visitor: Visitor, out_of_fold: bool = False) -> str:
    """A label that was corrected after a look at the predictions is likely to agree with them."""
    graph = visitor.experiment.graph
    scored = (graph.labels >= 0).nonzero()[0] if out_of_fold else graph.split.test
    changed = visitor.corrections.changed_in(graph, scored)
    if not changed:
        return ""
    label, score = ("label", "this score") if out_of_fold else ("test label", "the test score")
    return f"You changed {counted(changed, label)} after seeing predictions, so {score} is no longer a fair one."
