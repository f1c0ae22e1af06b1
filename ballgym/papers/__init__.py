"""Published data: their download, and a reader for each paper."""
