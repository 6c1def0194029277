"""Arguments and messages of the commands, in a shell and as Python functions."""
