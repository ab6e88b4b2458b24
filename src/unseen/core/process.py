"""Whether this process is ours alone, or a user's program that shares its libraries with us."""

is_the_command = False
