"""What a table shows about itself: its entities, its order, its leaks, and how its parts differ."""
