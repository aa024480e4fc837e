import csv
import errno
import json
import subprocess
import sys
from pathlib import Path

import pytest

import wordgan
from wordgan.cli.app import EXIT_FAILURE, EXIT_INTERRUPTED, run
from wordgan.cli.messages import convert_option_names


@pytest.fixture(autouse=True)
def working_directory(tmp_path, grammar_lines, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("corpus.txt").write_text("\n".join(grammar_lines))
    Path("empty.txt").write_text("")
    Path("few.txt").write_text("one line\nand another\n")
    return tmp_path


def read_directories(*directories):
    return {
        path: path.is_dir() or path.read_bytes() for directory in directories for path in directory.iterdir()
    }


def patch_rows_to_raise(monkeypatch, error, row_count):
    """Make `Model.rows` yield `row_count` rows and then raise `error`."""

    def yield_rows_and_raise(self, n, **options):
        yield from [{"text": "a line"}] * row_count
        raise error

    monkeypatch.setattr(wordgan.Model, "rows", yield_rows_and_raise)


def test_train_generate_and_evaluate_match_the_python_api(make_tiny_config, capsys):
    settings = [f"--set={key}={value}" for key, value in make_tiny_config()["settings"].items()]
    assert run(["train", "corpus.txt", "--out", "model", "--steps", "100", *settings]) == 0
    output = capsys.readouterr()
    assert not output.out
    assert "left" in output.err

    expected = wordgan.load("model").generate(5, seed=3)
    command = ["generate", "model", "-n", "5", "--seed", "3"]
    assert run(command) == 0
    assert capsys.readouterr().out.splitlines() == expected
    assert run([*command, "--format", "jsonl"]) == 0
    assert [json.loads(line)["text"] for line in capsys.readouterr().out.splitlines()] == expected
    assert run([*command, "--out", "new.csv"]) == 0
    assert [row["text"] for row in csv.DictReader(Path("new.csv").read_text().splitlines())] == expected

    assert run(["evaluate", "model", "--reference", "corpus.txt", "-n", "50", "--json"]) == 0
    assert "rejected" in json.dumps(json.loads(capsys.readouterr().out))


def test_character_flags_constrain_the_lines(trained_model_directory, capsys):
    flags = ["--min-chars", "25", "--max-chars", "45", "--suffix", "s.", "--seed", "0"]
    assert run(["generate", str(trained_model_directory), *flags]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [25 <= len(line) <= 45 and line.endswith("s.") for line in lines] == [True] * 10


def test_generated_formula_is_escaped_in_csv(make_tiny_config, capsys):
    formulas = [f"={number}+{number % 7}" for number in range(300)]
    wordgan.train(formulas, "model", steps=150, unit="char", **make_tiny_config("likelihood"))
    assert run(["generate", "model", "--seed", "0", "--raw", "--format", "csv"]) == 0
    cells = capsys.readouterr().out.splitlines()[1:]
    assert any(cell.startswith("'=") for cell in cells)
    assert not any(cell.startswith(("=", "+")) for cell in cells)


@pytest.mark.parametrize(
    ("command", "expected_cause"),
    [
        ("train absent.txt --out new", "absent.txt"),
        ("train empty.txt --out new", "empty.txt"),
        ("train few.txt --out new", "at least 50"),
        ("train corpus.txt --out new --vectors few.txt", "few.txt"),
        ("train corpus.txt --out new --set speed=9", "no setting speed"),
        ("train corpus.txt --out new --steps 5 --minutes 1", "--minutes and --steps can't be combined"),
        ("train corpus.txt --out new --minutes 0", "--minutes must be greater than 0"),
        ("train corpus.txt --out new --device abacus", "'abacus'"),
        ("train corpus.txt --out few.txt", "few.txt: File exists"),
        ("train corpus.txt --out {model}", "already holds a model"),
        ("train corpus.txt", "--out"),
        ("train corpus.txt --out new --set decoder.hidden=1000000000", "not enough memory"),
        pytest.param("train corpus.txt --out " + "n" * 300, "too long", id="long name"),
        ("generate absent", "holds no model"),
        ("generate {model} --out corpus.txt", "already exists"),
        ("generate {model} --out ~nouser/x", "Can't write ~nouser/x"),
        ("generate {model} --temperature -1 --out new", "--temperature must be"),
        ("generate {model} -n -1 --out new", "-n must be between 0 and"),
        ("generate {model} --min-words 5 --max-words 4", "--min-words must be at most --max-words (4)"),
        ("generate {model} --label x", "Train one with --label-column"),
        ("generate {model} --beam 0", "--beam must be between 1 and"),
        ("vary {model} Bonjour. --out new", "knows no word"),
        ("vary {model} cat --balanced", "--balanced"),
        ("recipes nothing", "no recipe"),
    ],
)
def test_invalid_command_prints_one_error_line_and_changes_no_file(
    working_directory, trained_model_directory, capsys, command, expected_cause
):
    initial_files = read_directories(working_directory, trained_model_directory)
    assert run([argument.format(model=trained_model_directory) for argument in command.split()]) != 0
    output = capsys.readouterr()
    last_line = output.err.splitlines()[-1]
    assert not output.out
    assert last_line.startswith("Error: ")
    assert expected_cause in last_line
    assert read_directories(working_directory, trained_model_directory) == initial_files


@pytest.mark.parametrize(
    ("error", "expected_status"),
    [
        (KeyboardInterrupt(), EXIT_INTERRUPTED),
        (OSError(errno.ENOSPC, "No space left on device"), EXIT_FAILURE),
    ],
)
def test_failed_output_leaves_no_file_and_can_be_retried(
    working_directory, trained_model_directory, monkeypatch, error, expected_status
):
    command = ["generate", str(trained_model_directory), "--out", "new.txt"]
    initial_files = read_directories(working_directory)
    with monkeypatch.context() as context:
        patch_rows_to_raise(context, error, row_count=5000)
        assert run(command) == expected_status
    assert read_directories(working_directory) == initial_files
    assert run(command) == 0
    assert len(Path("new.txt").read_text().splitlines()) == 10


@pytest.mark.parametrize("row_count", [0, 3])
def test_shortfall_creates_the_output_only_if_lines_were_found(
    trained_model_directory, monkeypatch, row_count
):
    patch_rows_to_raise(monkeypatch, wordgan.NotEnoughLinesError("Too few."), row_count)
    assert run(["generate", str(trained_model_directory), "--out", "new.txt"]) == EXIT_FAILURE
    expected = ["a line\n" * row_count] if row_count else []
    assert [path.read_text() for path in Path().glob("new.txt")] == expected


def test_cuda_allocation_failure_is_reported_as_lack_of_memory(trained_model_directory, monkeypatch, capsys):
    patch_rows_to_raise(monkeypatch, RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB"), 0)
    assert run(["generate", str(trained_model_directory)]) == EXIT_FAILURE
    assert "not enough memory" in capsys.readouterr().err


def test_other_runtime_error_about_memory_propagates(trained_model_directory, monkeypatch):
    patch_rows_to_raise(monkeypatch, RuntimeError("CUDA error: an illegal memory access was encountered"), 0)
    with pytest.raises(RuntimeError, match="illegal memory access"):
        run(["generate", str(trained_model_directory)])


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("`max_words` and `n`", "--max-words and -n"),
        ("Pass `split='lines'` or `raw=True`.", "Pass --split lines or --raw."),
        ("Pass `header=False`.", "Pass --no-header."),
        (
            "See `wordgan recipes latent` for text.max_length.",
            "See `wordgan recipes latent` for text.max_length.",
        ),
    ],
)
def test_python_option_names_become_flags(message, expected):
    assert convert_option_names(message) == expected


def test_help_does_not_import_torch():
    code = "import sys; from wordgan.cli.app import run; run(['--help']); sys.exit('torch' in sys.modules)"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "generate" in result.stdout


def test_generate_exits_with_status_0_when_its_pipe_is_closed(trained_model_directory):
    command = [
        sys.executable,
        "-m",
        "wordgan",
        "generate",
        trained_model_directory,
        "-n",
        "90000000",
        "--raw",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
        assert process.wait() == 0
