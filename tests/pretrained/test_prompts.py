import numpy as np
import pytest

from wordgan.methods.pretrained.prompts import PromptFormat
from wordgan.networks.packing import IGNORED_TARGET
from wordgan.text.tokenization import REDACTION_MARKER


@pytest.fixture
def prompt_format(tokenizer):
    return PromptFormat(tokenizer)


def test_example_predicts_only_the_line_without_its_redacted_span(prompt_format, tokenizer):
    header_ids = prompt_format.encode_header("pets", "Who?", ["cat"], max_length=64)
    example = prompt_format.build_example(header_ids, f"The cat {REDACTION_MARKER} waits.")
    assert tokenizer.decode(example.input_ids) == "\n Who?\npets (cat): The cat ... waits."
    targets = [target for target in example.target_ids if target != IGNORED_TARGET]
    assert tokenizer.decode(targets) == " The cat waits.\n"


def test_header_keeps_its_end_when_the_prompt_is_too_long(prompt_format, tokenizer):
    header_ids = prompt_format.encode_header("", "cat " * 100, [], max_length=10)
    assert len(header_ids) == 10
    assert tokenizer.decode(header_ids).endswith("\nExample:")


def test_text_that_spells_a_special_token_stays_text(prompt_format, tokenizer):
    assert tokenizer.eos_token_id not in prompt_format.encode_lines(["a <eos> b"])[0]


def test_keywords_are_rare_words_in_their_order(prompt_format, tokenizer):
    counts = np.full(len(tokenizer), 10**9)
    counts[prompt_format.encode_lines(["rabbit river"])[0]] = 1
    keywords = prompt_format.sample_keywords("The rabbit by river", 1.0, counts, np.random.default_rng(0))
    assert [word for _, word in keywords] == ["rabbit", "river"]
