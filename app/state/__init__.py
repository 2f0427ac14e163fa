"""What a visitor has chosen and made, its address, and how it outlives a connection. Nothing here calls Streamlit."""
