"""The stage, and the one loop that runs stages."""
