import json

import pytest
import torch
import transformers
from cyclopts import App

from wordgan.cli.evaluate import evaluate as command
from wordgan.errors import WordganError
from wordgan.metrics.bert import Bert
from wordgan.metrics.tokens import tokenize_line
from wordgan.text.grammar import sentences

TEXTS = sentences(12, seed=0)


def save_bert(directory, model_class):
    """Save a tiny BERT with random weights, and return its directory."""
    words = sorted({word.strip(".,?") for text in TEXTS for word in text.lower().split()} - {""})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", *words]
    transformers.BertTokenizer(vocab={token: index for index, token in enumerate(tokens)}).save_pretrained(
        directory
    )
    size = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    torch.manual_seed(0)
    model_class(
        transformers.BertConfig(vocab_size=len(tokens), initializer_range=0.5, **size)
    ).save_pretrained(directory)
    return str(directory)


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return save_bert(tmp_path_factory.mktemp("bert"), transformers.BertForMaskedLM)


def test_nll_equals_model_loss_with_one_token_masked(directory):
    bert = Bert(directory)
    losses, counts = bert.compute_nll([tokenize_line(text, "word") for text in TEXTS], "word")
    for text, loss, count in zip(TEXTS[:4], losses, counts, strict=False):
        ids = torch.tensor([bert.tokenizer(text)["input_ids"]])
        expected = [
            bert.model(
                ids.masked_fill(mask, bert.tokenizer.mask_token_id), labels=ids.masked_fill(~mask, -100)
            ).loss
            for mask in torch.eye(ids.shape[1], dtype=torch.bool)[1:-1]
        ]
        assert (loss, count) == pytest.approx((sum(expected).item(), len(expected)), rel=1e-4)


def test_perplexity_equals_evaluate_command(directory, tmp_path, capsys):
    samples, real = [*TEXTS[:4], "Do n't , he said ."], TEXTS[5:10]
    for name, texts in (("samples", samples), ("real", real)):
        (tmp_path / name).write_text("\n".join(texts))
    arguments = [
        str(tmp_path / "samples"),
        "--reference",
        str(tmp_path / "real"),
        "--bert-model",
        directory,
        "--json",
    ]
    App(default_command=command, result_action="return_value")(arguments)
    result, bert = json.loads(capsys.readouterr().out)["scores"]["bert-perplexity"], Bert(directory)
    assert result["samples"] == pytest.approx(bert.perplexity(samples)[0], rel=1e-4)
    assert result["real"] == pytest.approx(bert.perplexity(real)[0], rel=1e-4)
    assert result["settings"] == {"model": directory, "lines": 5}
    assert bert.perplexity(TEXTS[0]) == bert.perplexity(TEXTS[:1])
    with pytest.raises(WordganError, match="no lines"):
        bert.perplexity([])


def test_bert_without_head_is_rejected(tmp_path):
    with pytest.raises(WordganError, match="has no weights"):
        Bert(save_bert(tmp_path, transformers.BertModel))
