"""Training runs: preparing, recording and resuming them."""
