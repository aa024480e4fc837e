"""The base model, its adapter and its text format, as training and sampling use them."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex
import torch
lazy from transformers import PreTrainedModel

from wordgan.methods.pretrained.long_lines import MIN_MEAN_LENGTH
from wordgan.methods.pretrained.networks import PretrainedNetworks
from wordgan.methods.pretrained.prompts import PromptFormat
from wordgan.networks.language_model import AdaptedLanguageModel
from wordgan.networks.packing import Example

_LABEL_WORD = regex.compile(r"\p{L}{2,}")
_MIN_NAME_WORDS = 2
_DESCRIPTION_WORD_COUNT = 3
_DEFAULT_CONTEXT_SIZE = 2048

type _BaseModel = PreTrainedModel  # Named in a dataclass field, it would be imported with this module.


@dataclass(frozen=True)
class PromptedModel:
    """The adapted base model, with the format in which it reads labels, prompts and keywords."""

    base: _BaseModel
    prompt_format: PromptFormat
    networks: PretrainedNetworks
    label_names: list[str]

    @property
    def context_size(self) -> int:
        """The most tokens that the base model can read."""
        return getattr(self.base.config.get_text_config(), "max_position_embeddings", _DEFAULT_CONTEXT_SIZE)

    @property
    def mean_length(self) -> float:
        """The mean number of the base model's tokens in a line of the corpus."""
        return self.networks.statistics.compute_mean_length(self.prompt_format.end_id)

    @property
    def has_long_lines(self) -> bool:
        return self.mean_length >= MIN_MEAN_LENGTH

    def build_language_model(self, extra_output_ids: Sequence[int] = ()) -> AdaptedLanguageModel:
        """Return the adapted model, over the corpus's output tokens and `extra_output_ids`."""
        is_output = self.networks.statistics.is_output.clone()
        is_output[list(extra_output_ids)] = True
        (output_ids,) = torch.where(is_output)
        return AdaptedLanguageModel(self.base, self.networks.adapter, self.networks.logit_bias, output_ids)

    def encode_header(self, label: int | None, prompt: str, keywords: Sequence[str]) -> list[int]:
        """Return the ids that precede a line. They take at most half of the context."""
        description = "" if label is None else self.describe_label(label)
        return self.prompt_format.encode_header(description, prompt, keywords, self.context_size // 2)

    def build_example(
        self, text: str, label: int | None, prompt: str, keywords: Sequence[str] = ()
    ) -> Example:
        """Return the example that predicts `text` after its header, truncated to the context size."""
        example = self.prompt_format.build_example(self.encode_header(label, prompt, keywords), text)
        return Example(example.input_ids[: self.context_size], example.target_ids[: self.context_size])

    def describe_label(self, label: int) -> str:
        """Return the label's name in words. A name that says little, such as 7, gains typical words."""
        name = " ".join(self.label_names[label].replace("_", " ").split())
        if len(_LABEL_WORD.findall(name)) >= _MIN_NAME_WORDS:
            return name
        statistics = self.networks.statistics
        typical_ids = statistics.label_token_ids[label][statistics.label_log_ratios[label] > 0]
        return name + "".join(
            self.prompt_format.decode_tokens(typical_ids[:_DESCRIPTION_WORD_COUNT].tolist())
        )
