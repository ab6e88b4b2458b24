"""One module for each way in which a table is stored, and what the text formats share."""
