"""Arguments and messages of the `semconc` command."""
