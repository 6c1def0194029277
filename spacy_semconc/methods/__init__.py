"""The measures: arrays in, tables out."""
