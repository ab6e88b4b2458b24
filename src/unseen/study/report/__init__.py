"""The report, from the stored study alone."""
