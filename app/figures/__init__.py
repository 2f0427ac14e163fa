"""Pure functions from results to Plotly figures. They build plain dictionaries, because plotly.py's checks
would take longer than a live update may; the tests put every figure through those checks."""
