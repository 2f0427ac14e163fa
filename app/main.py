"""The entry point: `streamlit run app/main.py`."""

import sys
from importlib import import_module
from pathlib import Path

import streamlit as st

# Streamlit runs this file outside its package, which is `app` in a checkout and `gcn_explorer` once installed.
PACKAGE = Path(__file__).resolve().parent
if str(PACKAGE.parent) not in sys.path:
    sys.path.insert(0, str(PACKAGE.parent))
server = import_module(f"{PACKAGE.name}.server.asgi")
navigation = import_module(f"{PACKAGE.name}.navigation")


def main() -> None:
    navigation.navigate()


app = st.App(main, routes=server.ROUTES, middleware=server.MIDDLEWARE, lifespan=server.lifespan)

if __name__ == "__main__":  # streamlit.testing runs the file as a plain script
    main()
