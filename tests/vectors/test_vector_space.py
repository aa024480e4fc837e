import json
import subprocess
import sys

import numpy as np
import pytest

import wordgan
from wordgan.cli.app import run
from wordgan.text.grammar import sentences

VECTOR_ROWS = """\
man 1 0 0
woman 0 1 0
king 3 0 3
queen 0 1 1
café 1 0 9
do 0 0 -1
n't -1 0 0
[b] 0 -1 0
. 0 0 0
"""


@pytest.fixture
def vector_path(tmp_path):
    path = tmp_path / "tiny.txt"
    path.write_text(VECTOR_ROWS, encoding="utf-8")
    return path


def test_neighbours_are_sorted_by_cosine_and_exclude_query(vector_path):
    neighbours = wordgan.open_vectors(vector_path).neighbours("King", 3)
    assert [word for word, _ in neighbours] == ["café", "man", "queen"]
    assert [cosine for _, cosine in neighbours] == pytest.approx([10 / 164**0.5, 0.5**0.5, 0.5])
    assert len(wordgan.open_vectors(vector_path).neighbours("cafe\u0301", 100)) == 8


def test_analogy_uses_normalized_vectors(vector_path):
    target = np.array([0.5**0.5 - 1, 1, 0.5**0.5])
    cosine = target @ [0, 1, 1] / np.linalg.norm(target) / 2**0.5
    assert wordgan.open_vectors(vector_path).analogy("man", "woman", "king", 1) == [
        ("queen", pytest.approx(cosine))
    ]


def test_word_matrix_is_zero_padded_and_never_truncated(vector_path):
    space = wordgan.open_vectors(vector_path)
    words, matrix = space.word_matrix(" Don't\nKing", 4)
    assert words == ["do", "n't", "king"]
    assert matrix.tolist() == [[0, 0, -1], [-1, 0, 0], [3, 0, 3], [0, 0, 0]]
    assert len(space.word_matrix("man woman king", 2).matrix) == 3


def test_word_matrix_preserves_case_for_cased_vectors(vector_path):
    vector_path.write_text(VECTOR_ROWS + "King 7 7 7\n", encoding="utf-8")
    words, matrix = wordgan.open_vectors(vector_path).word_matrix("King Man.", 0)
    assert (words, matrix.tolist()) == (["King", "Man", "."], [[7, 7, 7], [1, 0, 0], [0, 0, 0]])


def test_model_vectors_are_aligned_with_vocabulary(tmp_path):
    texts = [text.replace(" .", ".") for text in sentences(100, seed=0)]
    model = wordgan.train(texts, out=tmp_path / "model", recipe="likelihood", steps=2)
    space = wordgan.open_vectors(tmp_path / "model")
    vectors = model.method.get_word_vectors().cpu().numpy()
    assert space.words == model.vocabulary.tokens[2:]
    assert (space.word_matrix(texts[0], 0).matrix == vectors[model.vocabulary.encode(texts[0])]).all()
    assert (space.vector(".") == vectors[model.vocabulary.ids["￭."]]).all()
    assert wordgan.open_vectors(model).neighbours("the") == space.neighbours("the")
    model.method.get_word_vectors().zero_()
    with pytest.raises(wordgan.WordganError, match="no word vectors"):
        wordgan.open_vectors(model)


def test_command_prints_neighbours_as_text_and_json(vector_path, capsys):
    command = [
        "vectors",
        str(vector_path),
        "--near",
        "king",
        "[b]",
        "--analogy",
        "man",
        "woman",
        "king",
        "-n",
        "1",
    ]
    assert run(command) == 0
    assert capsys.readouterr().out.splitlines() == [
        *["king", "   0.781  café", "[b]", "   0.000  man"],
        *["man is to woman as king is to", "   0.959  queen"],
    ]
    assert run([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["nearest"]["[b]"] == [{"word": "man", "cosine": 0}]
    assert run(command[:2]) == 0
    assert capsys.readouterr().out.startswith("9 words, 3 dimensions.")


def test_command_writes_word_matrix_image(vector_path, tmp_path):
    assert run(["vectors", str(vector_path), "--draw", "Man.", "--out", str(tmp_path / "man.PNG")]) == 0
    assert (tmp_path / "man.PNG").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--near", "zebra"], 'tiny.txt has no vector for "zebra"'),
        (["--near", "."], "is zero"),
        (["--near", "man", "-n", "0"], "at least 1"),
        (["--draw", "man"], "must be given together"),
        (["--draw", " ", "--out", "x.png"], "tokens, got 0"),
        (["--draw", "man", "--out", "x.png", "--length", "5000"], "--length must be between"),
        (["--draw", "man", "--out", "x.txt"], ".png"),
    ],
)
def test_command_prints_single_line_error_for_invalid_input(
    vector_path, arguments, message, capsys, monkeypatch
):
    monkeypatch.chdir(vector_path.parent)
    assert run(["vectors", str(vector_path), *arguments]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert list(vector_path.parent.iterdir()) == [vector_path]


def test_vector_file_query_imports_no_heavy_packages(vector_path):
    code = (
        "import sys, wordgan; wordgan.open_vectors(sys.argv[1]).neighbours('man');"
        "assert not {'torch', 'nltk', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, vector_path], check=True)
