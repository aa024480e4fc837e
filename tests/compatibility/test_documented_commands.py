"""The command lines in the user docs of the first release, with small settings and few steps."""

import csv
import io
import json
import re
import runpy
import shlex
import signal
import socket
import sys
import threading
import time
import tomllib
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest

LATENT = "--recipe tiny.toml"
SENTENCE = "a black cat sleeps on a red car."
PAPER_RECIPES = [
    *("dcgan-1", "dcgan-2", "wgan-1d", "wgan-2d"),
    *("char-gru", "char-lstm", "char-bilstm", "char-likelihood", "word-gru"),
]
SETTINGS_BY_RECIPE = {
    "latent": """
        text.unit=word text.max_vocabulary=100 text.max_length=20 text.long_lines=cut text.max_lines=200
        text.keep_identifiers=true text.validation_share=0.1 text.max_validation_lines=10
        vectors.width=8 vectors.window=2 vectors.full_weight_count=5 vectors.learning_rate=0.1
        vectors.share=0.1 decoder.hidden=16 gan.objective=cross-entropy gan.objective=relativistic
    """,
    "matrix": "matrix.noise=8 gan.objective=wasserstein-clip gan.clip=0.1",
    "wgan-1d-small": "matrix.words=one-hot gan.objective=wasserstein-penalty gan.penalty=1",
    "recurrent": """
        curriculum.lengths=[] critic.variable_length=false critic.teacher_helping=false
        critic.kind=forward critic.kind=bidirectional critic.kind=mended critic.kind=product
        generator.choice=greedy generator.choice=sampled gan.critic_steps=10 gan.generator_steps=50
    """,
    "dp-gan": "gan.likelihood_weight=1",
}


class CommandResult(NamedTuple):
    exit_status: int
    stdout: str
    stderr: str


def invoke_command(command):
    """Run `python -m wordgan COMMAND` in this process, which avoids importing torch for each command."""
    stdout = io.StringIO()
    stderr = io.StringIO()
    exit_status = 0
    arguments = ["wordgan", *shlex.split(command)]
    with mock.patch.object(sys, "argv", arguments), redirect_stdout(stdout), redirect_stderr(stderr):
        try:
            runpy.run_module("wordgan", run_name="__main__")
        except SystemExit as error:
            exit_status = error.code or 0
    return CommandResult(exit_status, stdout.getvalue(), stderr.getvalue())


def run_command(command):
    """Return the standard output of a command that must succeed."""
    result = invoke_command(command)
    assert result.exit_status == 0, result.stderr
    return result.stdout


def read_output_lines(command):
    return run_command(command).splitlines()


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def model():
    assert run_command(f"train corpus.txt --out model {LATENT} --steps 10 --seed 0 --device cpu") == ""


@pytest.fixture(scope="module")
def labelled_model():
    run_command(
        f"train data.csv --text-column text --label-column category --out labelled {LATENT} --steps 4"
    )


@pytest.fixture(scope="module")
def character_models():
    options = "--steps 4 --set curriculum.lengths=[2,6] --set text.max_length=12"
    run_command(f"train news.txt.gz --recipe char-gru-small --out gan {options}")
    run_command(
        f"train corpus.txt --recipe char-likelihood-small --out baseline {options} --set decoder.hidden=16"
    )


def test_help_lists_documented_commands():
    commands = (
        "train generate vary interpolate evaluate report compare play inspect analyze vectors recipes demo"
    )
    assert set(commands.split()) <= set(re.findall(r"\w+", run_command("--help")))


def test_bad_input_prints_one_line_and_fails():
    result = invoke_command("generate missing")
    assert result.exit_status != 0
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1


def test_demo_prints_sentences_and_scores():
    assert "bleu-4" in run_command("demo --steps 1")


def test_recipes_lists_documented_names():
    names = {line.split()[0] for line in read_output_lines("recipes") if line.strip()}
    assert names >= {"latent", "likelihood", "matrix", "recurrent", "dp-gan"}
    assert names >= {f"{name}{suffix}" for name in PAPER_RECIPES for suffix in ("", "-small")}


def test_recipes_prints_settings_as_toml():
    recipe = tomllib.loads(run_command("recipes latent"))
    assert {"width", "window", "full_weight_count", "learning_rate", "share"} <= set(recipe["vectors"])
    assert {"rarity", "levelling", "label_words"} <= set(recipe["decoder"])


@pytest.mark.parametrize("recipe", SETTINGS_BY_RECIPE)
def test_recipe_accepts_documented_settings(recipe):
    command = f"inspect corpus.txt --recipe {recipe} --vectors fitted"
    for setting in SETTINGS_BY_RECIPE[recipe].split():
        run_command(f"{command} --set {setting}")
    assert invoke_command(f"{command} --set gan.misspelt=1").exit_status != 0


@pytest.mark.usefixtures("model")
def test_model_directory_holds_documented_files():
    names = {path.name for path in Path("model").iterdir()}
    assert names >= {"model.json", "vocabulary.json", "log.jsonl", "scores.json", "README.md"}
    assert names >= {"weights.safetensors", "filters.safetensors"}
    assert "checkpoint.safetensors" not in names
    assert invoke_command(f"train corpus.txt --out model {LATENT} --steps 1").exit_status != 0


def test_resume_extends_finished_run_and_refuses_another_seed():
    command = "train corpus.txt --out resumed --resume"
    run_command(f"{command} --recipe custom.toml --vectors cc.fr.300.vec.gz --unit word --steps 2")
    log_size = Path("resumed/log.jsonl").stat().st_size
    run_command(f"{command} --vectors cc.fr.300.vec.gz --steps 3 --tensorboard")
    assert Path("resumed/log.jsonl").stat().st_size > log_size
    assert any(Path("resumed/tensorboard").iterdir())
    assert invoke_command(f"{command} --vectors cc.fr.300.vec.gz --steps 4 --seed 1").exit_status != 0


@pytest.mark.parametrize(
    ("recipe", "training_options", "sampling_options"),
    [
        ("wgan-1d-small", "", "--set matrix.padding_threshold=2 --set vectors.whole_file=false"),
        ("matrix", "--negatives shuffled.txt", "--set matrix.sampling_noise=1"),
        ("dp-gan", "", "--stage likelihood --set generator.cutoff=0"),
    ],
)
def test_research_recipe_trains_and_generates(recipe, training_options, sampling_options):
    options = f"--vectors glove.6B.50d --minutes 0.001 --set text.max_length=10 {training_options}"
    run_command(f"train news.txt.gz --out {recipe} --recipe {recipe} {options}")
    assert len(read_output_lines(f"generate {recipe} --raw {sampling_options}")) == 10


@pytest.mark.usefixtures("model")
def test_generate_prints_new_lines_reproducibly(corpus_lines):
    lines = read_output_lines("generate model -n 100 --seed 0 --temperature 1 --device cpu")
    assert len(set(lines)) == 100
    assert set(lines).isdisjoint(corpus_lines)
    assert read_output_lines("generate model -n 5 --seed 0") == lines[:5]


@pytest.mark.usefixtures("model")
def test_generate_accepts_sampling_settings():
    settings = (
        "decoder.cutoff=0 decoder.rarity=0 decoder.levelling=0 codes.sampling_noise=0 codes.gaussian=true"
    )
    options = " ".join(f"--set {setting}" for setting in settings.split())
    assert run_command(f"generate model --seed 0 {options}") != run_command("generate model --seed 0")


@pytest.mark.usefixtures("model")
def test_generate_satisfies_combined_constraints():
    options = "--prefix a --keyword giraffe --exclude the --exclude cat --min-words 4 --max-words 10"
    lines = read_output_lines(f"generate model --seed 0 {options}")
    assert len(lines) == 10
    for line in lines:
        words = re.findall(r"\w+", line)
        assert words[0] == "a"
        assert "giraffe" in words
        assert {"the", "cat"}.isdisjoint(words)
        assert 4 <= len(line.split()) <= 10


@pytest.mark.usefixtures("character_models")
def test_generate_writes_given_length_at_given_stage():
    lines = read_output_lines("generate gan --raw --length 40 --stage 6 --seed 0")
    assert [len(line) for line in lines] == [40] * 10


@pytest.mark.usefixtures("character_models")
def test_beam_search_prints_scaled_probabilities():
    command = "generate gan --beam 5 --raw --seed 0"
    probabilities = [float(line.split("\t")[0]) for line in read_output_lines(command)]
    assert len(probabilities) == 5
    assert probabilities == sorted(probabilities, reverse=True)
    assert probabilities[-1] == 1
    assert "scaled_probability" in json.loads(read_output_lines(f"{command} --format jsonl")[0])


@pytest.mark.usefixtures("labelled_model")
def test_generate_writes_labelled_table_once():
    run_command("generate labelled -n 10 --balanced --out more.csv --set decoder.label_words=0")
    rows = read_csv("more.csv")
    assert list(rows[0]) == ["category", "text"]
    assert Counter(row["category"] for row in rows) == {"card_arrival": 5, "other": 5}
    assert invoke_command("generate labelled --out more.csv").exit_status != 0
    assert read_csv("more.csv") == rows


@pytest.mark.usefixtures("labelled_model")
def test_generate_writes_given_label():
    lines = read_output_lines("generate labelled --label card_arrival -n 5 --format jsonl")
    assert [json.loads(line)["category"] for line in lines] == ["card_arrival"] * 5


def test_generate_replies_to_prompt():
    columns = "--prompt-column question --text-column answer"
    run_command(f"train pairs.csv {columns} --out replies {LATENT} --minutes 0.001")
    assert len(read_output_lines('generate replies --prompt "Where is my card?"')) == 10


@pytest.mark.usefixtures("model")
def test_vary_and_interpolate_print_new_lines():
    variations = read_output_lines(f'vary model "{SENTENCE}" -n 10 --strength 0.5 --device cpu')
    assert len(variations) == 10
    assert SENTENCE not in variations
    command = 'interpolate model "a black cat on a car." "a plane in a cloudy sky." --steps 8 --device cpu'
    assert len(read_output_lines(command)) == 8


@pytest.mark.usefixtures("labelled_model")
def test_vary_writes_sources_into_table(corpus_lines):
    run_command("vary labelled few.csv -n 3 --out varied.csv")
    assert Counter(row["varied_from"] for row in read_csv("varied.csv")) == dict.fromkeys(corpus_lines[:2], 3)


@pytest.mark.usefixtures("model")
def test_evaluate_prints_score_table():
    options = "-n 50 --seed 1 --temperature 0.8 --length 20 --raw --unit word"
    output = run_command(
        f"evaluate model --reference test.txt --reference theirs.txt --train corpus.txt {options}"
    )
    assert {"bleu-4", "self-bleu-4", "near-copies", "loop-share"} <= set(output.split())


@pytest.mark.usefixtures("local_judges")
@pytest.mark.parametrize(
    "options",
    [
        "--judge --bert",
        "--language-model distilbert/distilgpt2 --embedding-model sentence-transformers/all-MiniLM-L6-v2 "
        "--bert-model google-bert/bert-base-uncased",
    ],
)
def test_evaluate_prints_judge_scores_as_json(options):
    content = json.loads(run_command(f"evaluate theirs.txt --reference test.txt --lines 20 --json {options}"))
    assert "settings" in content
    for name in ("bleu-4", "perplexity", "distance", "bert-perplexity"):
        assert {"samples", "real", "settings"} <= set(content["scores"][name])


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("report.html", ""),
        ("full.html", "--reference test.txt --train corpus.txt -n 50 --seed 1 --temperature 1"),
    ],
)
def test_report_prints_verdicts_and_writes_page(path, options):
    output = run_command(f"report model --out {path} {options}")
    page = Path(path).read_text(encoding="utf-8")
    for question in ("Fluent?", "Varied?", "New?"):
        assert question in output
        assert question in page


@pytest.mark.usefixtures("model")
def test_compare_prints_json_and_writes_page():
    options = (
        "--train corpus.txt -n 50 --seed 1 --unit word --raw --temperatures 0.8 1 --json --out compare.html"
    )
    content = json.loads(run_command(f"compare model theirs.txt --reference test.txt {options}"))
    assert {"settings", "real", "entries", "groups"} <= set(content)
    assert set(content["entries"]) == {"model", "theirs.txt"}
    entry = content["entries"]["model"]
    assert len(entry["sweep"]) == 2
    bleu = entry["scores"]["bleu-4"]
    assert bleu["low"] < bleu["value"] < bleu["high"]
    assert "theirs.txt" in Path("compare.html").read_text(encoding="utf-8")


@pytest.mark.usefixtures("model")
def test_play_serves_on_given_port_until_interrupted():
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    address = f"127.0.0.1:{port}"
    command_ended = threading.Event()

    def interrupt_when_address_is_printed():
        deadline = time.monotonic() + 120
        while not command_ended.wait(0.05):
            streams = [stream for stream in (sys.stdout, sys.stderr) if isinstance(stream, io.StringIO)]
            if any(address in stream.getvalue() for stream in streams) or time.monotonic() > deadline:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                return

    # A background job starts with SIGINT ignored.
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_when_address_is_printed, daemon=True).start()
    try:
        result = invoke_command(f"play model --port {port} --no-browser")
    finally:
        command_ended.set()
        signal.signal(signal.SIGINT, previous_handler)
    assert f"http://{address}" in result.stdout + result.stderr


def test_inspect_prints_counts_and_reasons():
    assert "blank" in run_command("inspect reviews.csv")
    assert "card_arrival" in run_command("inspect data.csv --text-column text --label-column category")


def test_inspect_lists_identifiers_as_json(corpus_lines):
    Path("private.txt").write_text(
        "\n".join([*corpus_lines, "write to jo@example.org now."]), encoding="utf-8"
    )
    assert "jo@example.org" in json.dumps(json.loads(run_command("inspect private.txt --json")))


def test_inspect_prints_texts_with_reading_options():
    assert read_output_lines("inspect novel.txt --texts --split sentences")[0] == "The dog ran home."
    Path("export.dat").write_text("1,un café noir\n2,un thé vert\n", encoding="cp1252")
    options = "--input-format csv --no-header --text-column 2 --encoding cp1252"
    assert read_output_lines(f"inspect export.dat --texts {options}") == ["un café noir", "un thé vert"]


def test_inspect_plots_lengths():
    run_command("inspect corpus.txt --plot corpus.png")
    assert Path("corpus.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.usefixtures("character_models")
@pytest.mark.parametrize(
    ("analysis", "arguments"),
    [
        ("gates", "gan baseline --length 8 --seed 1 --temperature 0.5 --raw"),
        ("correlation", "gan baseline"),
        (
            "surface",
            "gan --train corpus.txt --stage 2 6 --points 3 --span 0.5 --filter-normalised --batch 4 --seed 1",
        ),
        ("losses", "gan"),
    ],
)
def test_analyze_writes_figure_and_json_and_prints_summary(analysis, arguments):
    assert "gan" in run_command(f"analyze {analysis} {arguments}")
    assert Path(f"{analysis}.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads(Path(f"{analysis}.json").read_text(encoding="utf-8"))
    assert invoke_command(f"analyze {analysis} {arguments} --out {analysis}.png").exit_status != 0


def test_vectors_prints_neighbours_and_analogy():
    lines = read_output_lines("vectors glove.6B.50d.txt --near frog --analogy man woman king -n 3")
    assert lines[::4] == ["frog", "man is to woman as king is to"]
    assert all(re.fullmatch(r" +-?\d\.\d{3}  \S+", line) for line in lines[1:4] + lines[5:])


def test_vectors_prints_json():
    content = json.loads(run_command("vectors glove.6B.50d --near frog cat --words 2 --json"))
    assert content["words"] == len(Path("glove.6B.50d").read_text(encoding="utf-8").splitlines())
    assert content["width"] == 8
    assert list(content["nearest"]) == ["frog", "cat"]
    assert [set(neighbour) for neighbour in content["nearest"]["frog"]] == [{"word", "cosine"}] * 2


def test_vectors_draws_word_matrix():
    sentence = "The quick brown fox jumps over the lazy dog."
    run_command(f'vectors glove.6B.50d.txt --draw "{sentence}" --out fox.png --length 20')
    assert Path("fox.png").read_bytes().startswith(b"\x89PNG")
