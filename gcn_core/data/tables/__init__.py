"""Node and edge tables, whatever file or object they came from.

cells → `layout` finds headers and tells nodes from edges → `roles` → `encoding` makes features → `parts`.
"""
