"""Token-by-token decoding for the recurrent networks."""
