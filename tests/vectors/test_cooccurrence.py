from wordgan.text.sequences import TokenSequences
from wordgan.vectors.cooccurrence import count_cooccurrences


def test_counts_depend_on_distance_and_side_within_each_line():
    pairs = count_cooccurrences(TokenSequences.from_lists([[2, 3], [2]]), vocabulary_size=4, window=2)
    counts = {(word, context): count for word, context, count in zip(*map(list, pairs), strict=True)}
    right_counts = {(0, 2): 2, (2, 3): 1, (3, 0): 1, (2, 0): 1.5, (0, 3): 0.5, (0, 0): 0.5}
    left_counts = {(right, left + 4): count for (left, right), count in right_counts.items()}
    assert counts == right_counts | left_counts
