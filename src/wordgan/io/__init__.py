"""File formats: readers that yield records, and writers of generated rows."""
