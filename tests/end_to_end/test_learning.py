"""Training on the built-in grammar, whose parser then checks the generated lines."""

import random
from collections import defaultdict
from statistics import mean

import wordgan
from wordgan.metrics.in_test import compute_in_test_rates
from wordgan.text.grammar import is_grammatical, sentences


def compute_grammatical_fraction(lines):
    return mean(map(is_grammatical, lines))


def sample_short_sentences():
    return [line for line in sentences(8000, 0) if len(line.split()) <= 8]


def test_demo_generates_new_grammatical_sentences():
    demo = wordgan.demo(steps=250)
    assert demo.scores["grammatical"].samples > 0.7
    assert demo.scores["copies"].samples == 0


def test_language_model_learns_the_grammar():
    settings = {"decoder.hidden": 96, "decoder.width": 48, "decoder.learning_rate": 0.01}
    model = wordgan.train(sentences(5000, 0), recipe="likelihood", steps=700, settings=settings)
    assert compute_grammatical_fraction(model.generate(300, seed=0)) > 0.3


def test_matrix_generator_learns_the_grammar_from_its_critic_alone():
    corpus = sample_short_sentences()
    settings = {"matrix.channels": 96, "vectors.share": 0.15}
    model = wordgan.train(corpus, recipe="matrix", steps=1000, settings=settings)
    # The baseline samples each word from the same position of a real line of the same length.
    rng = random.Random(0)
    lines_by_length = defaultdict(list)
    for words in map(str.split, corpus):
        lines_by_length[len(words)].append(words)
    baseline = compute_grammatical_fraction(
        " ".join(rng.choice(lines)[position] for position in range(length))
        for length, lines in lines_by_length.items()
        for _ in lines
    )
    generated_lines = model.generate(1000, seed=0, temperature=0.5)
    assert compute_grammatical_fraction(generated_lines) > max(0.03, 10 * baseline)


def test_recurrent_generator_learns_word_order_from_its_critic_alone():
    corpus = sample_short_sentences()
    settings = {
        "generator.hidden": 64,
        "vectors.width": 24,
        "vectors.share": 0.15,
        "gan.learning_rate": 0.003,
    }
    model = wordgan.train(corpus, recipe="recurrent", steps=600, settings=settings)
    shuffled = [" ".join(random.Random(line).sample(line.split(), len(line.split()))) for line in corpus]
    rates, baseline_rates = (
        compute_in_test_rates(lines[:640], corpus)
        for lines in (model.generate(640, seed=0, raw=True), shuffled)
    )
    assert rates["in-test-2"] > 2 * baseline_rates["in-test-2"]
