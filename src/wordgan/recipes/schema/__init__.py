"""The typed settings of every method. They import no torch."""
