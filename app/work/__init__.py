"""Background work. Nothing here calls Streamlit: pages ask for things, and read what has been published."""
