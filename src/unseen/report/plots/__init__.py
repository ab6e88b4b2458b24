"""The report's plots: what each shows is data, and `svg.py` and `editable.py` draw it."""
