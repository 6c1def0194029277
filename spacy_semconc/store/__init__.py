"""The file format of a store, its versions and its merging. No encoder runs here."""
