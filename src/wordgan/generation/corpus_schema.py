"""The facts about a corpus that outlive it."""

from typing import NamedTuple

from wordgan.text.vocabulary import Vocabulary


class CorpusSchema(NamedTuple):
    """What a method needs of the corpus to build its networks and samplers. A model directory stores it."""

    vocabulary: Vocabulary
    corpus_vocabulary_size: int  # The tokens after these come from a vector file alone.
    max_length: int  # in tokens of `vocabulary`, without EOS
    label_counts: dict[str, int]  # the number of lines of each label, in the order of the label indices
    has_prompts: bool
