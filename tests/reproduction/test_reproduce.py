import json
import signal

import pytest
import torch
import transformers

import wordgan
from wordgan import WordganError
from wordgan.cli.app import run
from wordgan.metrics.in_test import compute_in_test_rates
from wordgan.metrics.pairwise import compute_pairwise_bleu
from wordgan.reproduction import experiments, yuan
from wordgan.reproduction.exhibits import Exhibit, Table
from wordgan.reproduction.output import OutputDirectory

SHORT_CURRICULUM = {"curriculum.lengths": [2], "curriculum.last_weight": 1}
SMALL_MATRIX = {"matrix.channels": 2, "vectors.width": 8, "gan.batch": 4, "gan.critic_steps": 1}
SMALL_RECURRENT = SHORT_CURRICULUM | {"generator.hidden": 8, "gan.batch": 4}
SMALL_DECODER = SHORT_CURRICULUM | {"decoder.width": 8, "decoder.hidden": 8}


@pytest.fixture(autouse=True)
def tiny_models(monkeypatch):
    """Replace each model's time budget by two steps of a very small network."""

    def train_tiny_model(source, out, *, recipe, settings, minutes, **options):
        sizes = (
            SMALL_MATRIX if "gan" in recipe else SMALL_DECODER if "likelihood" in recipe else SMALL_RECURRENT
        )
        return wordgan.train(
            source, out, recipe=recipe, settings=sizes | (settings or {}), steps=2, **options
        )

    monkeypatch.setattr(experiments, "train", train_tiny_model)


@pytest.fixture
def bert_directory(tmp_path, grammar_lines):
    words = sorted({word.strip(".,?") for text in grammar_lines for word in text.lower().split()} - {""})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", *words]
    directory = tmp_path / "bert"
    transformers.BertTokenizer(vocab={token: i for i, token in enumerate(tokens)}).save_pretrained(directory)
    size = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    with torch.random.fork_rng([]):
        model = transformers.BertForMaskedLM(transformers.BertConfig(vocab_size=len(tokens), **size))
    model.save_pretrained(directory)
    return str(directory)


def test_schultz_resumes_and_writes_every_table_and_figure(grammar_lines, bert_directory, tmp_path):
    def interrupt_second_model(progress):
        if (out / "models" / "dcgan-2-small").exists():
            signal.raise_signal(signal.SIGINT)

    out = tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        wordgan.reproduce("schultz", grammar_lines, out, bert=None, progress=interrupt_second_model)
    first_weights = out / "models" / "dcgan-1-small" / "weights.safetensors"
    modification_time = first_weights.stat().st_mtime_ns
    reproduction = wordgan.reproduce("schultz", grammar_lines, out, bert=bert_directory)
    assert first_weights.stat().st_mtime_ns == modification_time

    figure_names = {f"figure-{name}.png" for name in ("1", "2", "3-dcgan-1", "3-dcgan-2", "4", "5")}
    assert {path.name for path in out.glob("*.png")} == figure_names
    assert all((out / name).read_bytes().startswith(b"\x89PNG") for name in figure_names)
    assert {f"Table {number}" for number in range(1, 6)} <= set(reproduction.exhibits)
    rows = json.loads((out / "tables.json").read_text())["Table 5"]["rows"]
    name, published_perplexity, perplexity, published_bleu, bleu, _ = rows[2]
    assert (name, published_perplexity, published_bleu) == ("WGAN 1", 2520, 0.0089)
    assert perplexity > 1
    samples = wordgan.load(out / "models" / "wgan-1d-small").generate(128, seed=0, raw=True)
    assert bleu == pytest.approx(compute_pairwise_bleu([tuple(text.split()) for text in samples]).mean())
    page = reproduction.page.read_text()
    assert "Scale: quick" in page
    assert "not a result" in page
    assert "23,032" in page


def test_yuan_command_writes_every_table_and_figure(grammar_lines, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(yuan, "_LONG_TEXT_LENGTH", 40)
    corpus = tmp_path / "corpus.txt"
    corpus.write_text("\n".join(grammar_lines))
    out = tmp_path / "out"
    assert run(["reproduce", "yuan", str(corpus), "--out", str(out)]) == 0
    assert capsys.readouterr().out.strip() == str(out / "index.html")
    page = (out / "index.html").read_text()
    for slug in ("table-1", "table-2", *(f"figure-{number}" for number in range(1, 15))):
        assert f'id="{slug}"' in page
    assert page.count("<img") == len(list(out.glob("*.png"))) > 10

    rows = json.loads((out / "tables.json").read_text())["Table 1"]["rows"]
    rates = {(row[0], row[1]): row[2:6] for row in rows}
    assert rates["GRU WGAN", "Published"] == [85.1, 58.2, 23.1, 5.2]
    expected = compute_in_test_rates(grammar_lines[::2], grammar_lines[1::2])
    assert rates["Real training text", "Here"] == pytest.approx(list(expected.values()))
    assert wordgan.load(out / "models" / "char-gru-small").metadata.corpus["texts"] == len(grammar_lines) // 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"paper": "press"}, "`paper` must be one of schultz, yuan, got 'press'"),
        ({"scale": "huge"}, "`scale` must be one of quick, small, full"),
        ({"minutes": 0}, "minutes"),
        ({"paper": "schultz", "reference": ["text"]}, "applies only to yuan"),
        ({"reference": []}, "no text"),
        ({"vectors": "missing.txt"}, "missing.txt"),
    ],
)
def test_invalid_arguments_raise_before_any_file_is_written(arguments, message, grammar_lines, tmp_path):
    with pytest.raises(WordganError, match=message):
        wordgan.reproduce(**{"paper": "yuan", "source": grammar_lines, "out": tmp_path / "out"} | arguments)
    assert not (tmp_path / "out").exists()


def test_directory_with_other_files_is_rejected(grammar_lines, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(WordganError, match="new or empty directory"):
        wordgan.reproduce("yuan", grammar_lines, tmp_path)
    assert (tmp_path / "index.html").read_text() == "mine"


def test_directory_of_another_scale_is_rejected(grammar_lines, tmp_path):
    OutputDirectory(tmp_path, "yuan", "small").create()
    with pytest.raises(WordganError, match="holds another reproduction"):
        wordgan.reproduce("yuan", grammar_lines, tmp_path)


def test_page_escapes_sample_text(tmp_path):
    directory = OutputDirectory(tmp_path, "yuan", "quick")
    exhibit = Exhibit("Table 2", "Samples", "", table=Table(["Sample"], [["<script>alert(1)</script>"]]))
    directory.write_results([exhibit], {"title": "", "citation": "", "notice": ""})
    assert "&lt;script&gt;" in directory.page_path.read_text()
    assert "<script>" not in directory.page_path.read_text()


def test_corpus_lines_are_withheld_from_samples(trained_model_directory, grammar_lines):
    texts = experiments.mask_leaks(wordgan.load(trained_model_directory), [grammar_lines[0], "the the the"])
    assert "withheld" in texts[0]
    assert texts[1] == "the the the"
