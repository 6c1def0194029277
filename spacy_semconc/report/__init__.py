"""report.html: one page for each analysis, which opens without a network."""
