"""The Streamlit app and the command line. A wheel installs this package as `gcn_explorer`, so imports are relative."""
