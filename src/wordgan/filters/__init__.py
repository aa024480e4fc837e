"""The checks that a generated text must pass. They import no torch."""
