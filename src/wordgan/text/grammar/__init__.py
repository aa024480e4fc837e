"""A synthetic corpus: one context-free grammar both generates its sentences and recognizes them."""

from wordgan.text.grammar.language import is_grammatical, sentences

__all__ = ["is_grammatical", "sentences"]
