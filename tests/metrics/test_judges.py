import math

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from wordgan.errors import WordganError
from wordgan.evaluation.compare import compare
from wordgan.metrics.judges import (
    Judge,
    Judges,
    SentenceEncoder,
    compute_frechet_distance,
    compute_perplexity,
)
from wordgan.metrics.scores import compute_scores
from wordgan.metrics.tokens import detokenize_line, tokenize_line
from wordgan.text.grammar import sentences

TEXTS = sentences(200, seed=0)
LINES = [tokenize_line(text, "word") for text in TEXTS]


@pytest.fixture(scope="module")
def judges(tmp_path_factory):
    """Return two tiny models with random weights."""
    words = Tokenizer(models.WordLevel(unk_token="<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    words.train_from_iterator(TEXTS, trainers.WordLevelTrainer(special_tokens=["<s>", "<unk>"]))
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, bos_token="<s>", unk_token="<unk>"
    )
    size = {"vocab_size": len(tokenizer), "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    torch.manual_seed(0)
    directories = []
    for model in (
        transformers.GPT2LMHeadModel(
            transformers.GPT2Config(**size, bos_token_id=0, eos_token_id=0, initializer_range=0.5)
        ),
        transformers.BertModel(transformers.BertConfig(**size, intermediate_size=8)),
    ):
        directories.append(str(tmp_path_factory.mktemp("judge")))
        model.save_pretrained(directories[-1])
        tokenizer.save_pretrained(directories[-1])
    return Judges(*directories)


def test_batched_nll_equals_model_loss(judges):
    judge = Judge(judges.language_model)
    losses, counts = judge.compute_nll(LINES[:60], "word")
    for line, loss, count in zip(LINES[:10], losses, counts, strict=False):
        ids = torch.tensor([[0, *judge.tokenizer(detokenize_line(line, "word"))["input_ids"]]])
        assert count == ids.shape[1] - 1
        assert loss / count == pytest.approx(judge.model(ids, labels=ids).loss.item(), rel=1e-4)


def test_embedding_is_independent_of_batch(judges):
    encoder = SentenceEncoder(judges.embedding_model)
    batched = encoder.embed_lines([*LINES[:5], ("the",) * 2000], "word")
    np.testing.assert_allclose(
        batched[:5], [encoder.embed_lines([line], "word")[0] for line in LINES[:5]], atol=1e-5
    )
    np.testing.assert_allclose(np.linalg.norm(batched, axis=1), 1)


def test_perplexity_is_pooled_over_tokens():
    value, error = compute_perplexity(np.array([1.0, 7.0]), np.array([1, 3]))
    assert (value, error) == pytest.approx((math.e**2, math.e**2 * math.sqrt(2) / 4))


@pytest.mark.parametrize("row_count", [5, 100])
def test_frechet_distance_matches_formula(row_count):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(row_count, 8)), rng.normal(size=(row_count + 1, 8)) @ rng.normal(size=(8, 8))
    first, second = np.cov(a.T), np.cov(b.T)
    root = np.sqrt(np.linalg.eigvals(first @ second).real.clip(0)).sum()
    expected = np.sum((a.mean(0) - b.mean(0)) ** 2) + np.trace(first + second) - 2 * root
    assert compute_frechet_distance(a, b) == pytest.approx(expected)
    assert compute_frechet_distance(a, a + 2) == pytest.approx(8 * 2**2)


def test_scores_name_their_models_and_real_distance_is_positive(judges):
    scores = compute_scores(TEXTS[:2] * 100, TEXTS, judges=judges)
    assert scores["distance"].samples > 3 * scores["distance"].real > 1e-3
    assert scores["distance"].settings == {"model": judges.embedding_model, "lines": 100}
    assert scores["perplexity"].settings == {"model": judges.language_model, "lines": 200}


def test_compare_matches_evaluate_with_judges(judges):
    samples = sentences(100, seed=1)
    scores, results = (
        compute_scores(samples, TEXTS, judges=judges),
        compare({"a": samples}, TEXTS, lines=100, judge=judges),
    )
    for name in ("perplexity", "distance"):
        assert results["a"].scores[name].value == pytest.approx(scores[name].samples)
        assert results.real.scores[name].value == pytest.approx(scores[name].real)
    error = scores["perplexity-error"].samples
    assert results["a"].scores["perplexity"].margin == pytest.approx(1.96 * error, rel=0.15)


def test_empty_lines_have_finite_scores(judges):
    scores = compute_scores(["", "", "", ""], TEXTS, judges=judges)
    assert math.isfinite(scores["perplexity"].samples) and math.isfinite(scores["distance"].samples)


def test_directory_without_model_raises_one_line(tmp_path):
    with pytest.raises(WordganError, match=r"^Cannot load the model [^\n]+$"):
        Judge(str(tmp_path))


def test_masked_model_is_rejected_as_language_model(judges):
    with pytest.raises(WordganError, match="not a causal language model"):
        compute_scores(TEXTS, TEXTS, judges=Judges(judges.embedding_model, judges.embedding_model))
