"""Word vectors: file formats, downloads, co-occurrence counts, whitening and similarity search."""
