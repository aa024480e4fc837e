"""The critic over contextual word vectors, and the score of a line."""
