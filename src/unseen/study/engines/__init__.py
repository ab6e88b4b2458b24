"""Where the work on a table is done: in this process, or on the executors of a Spark cluster."""
