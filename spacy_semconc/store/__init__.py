"""The mergeable statistics, the spooled text and their file format."""
