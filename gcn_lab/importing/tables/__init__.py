"""Node and edge tables, whatever file or object they came from. All the guessing is here, and `Options` overrules it.

`header` finds each sheet's table, and `file_roles` tells nodes from edges. `links` reads the edges and `joining` the
nodes, whose columns `roles` and `encoding` account for. `draft` goes through these steps in turn.
"""
