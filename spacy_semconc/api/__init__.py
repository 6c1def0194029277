"""The typed functions behind the commands."""
