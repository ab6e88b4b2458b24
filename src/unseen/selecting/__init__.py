"""From candidates' predictions to a winner, and to what may honestly be said of it."""
