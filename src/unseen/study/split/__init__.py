"""The first stage: from a table and the options to stored parts."""
