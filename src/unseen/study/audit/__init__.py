"""The checks alone: on a table, or on a split that was made elsewhere. Nothing is written."""
