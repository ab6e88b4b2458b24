"""The steps that turn a table into a study's parts: read, infer, scan, assign and write."""
