"""Text in, store out: one builder for commands, the aggregator, shards and Dask."""
