# The top package is empty: see README.md for the layout.
