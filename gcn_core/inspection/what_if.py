"""The edits that can be tried on a trained network, from `gcn_lab`."""

from gcn_lab.inspection.what_if import Isolate, SetEdge, SetFeature, SetWeights, Silence, edited_run, what_if

__all__ = ["Isolate", "SetEdge", "SetFeature", "SetWeights", "Silence", "edited_run", "what_if"]
