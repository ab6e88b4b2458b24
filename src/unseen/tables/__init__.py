"""Files and frames in, typed columns and row keys out, parts back out."""
