"""The public calls `evaluate`, `assess` and `compare`."""
