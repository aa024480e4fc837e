"""One decoding step of the recurrent GAN generator."""

from torch import Tensor

from wordgan.decoding.loop import DecoderState
from wordgan.decoding.token_sampler import MinPSampler
from wordgan.networks.cells import GruGates
from wordgan.networks.masks import mask_special_tokens
from wordgan.networks.recurrent import StepGenerator, TokenRepresentation


class RecurrentStepDecoder:
    """A `StepDecoder` whose state is that of the generator's cell."""

    def __init__(self, generator: StepGenerator, representation: TokenRepresentation) -> None:
        self.generator = generator
        self.representation = representation
        self._run_step = generator.build_step()

    def step(self, state: DecoderState, token_ids: Tensor) -> tuple[DecoderState, Tensor]:
        return self._run_step(state, self.representation(token_ids))

    def sample_tokens(
        self, state: DecoderState, outputs: Tensor, token_sampler: MinPSampler, allow_eos: bool
    ) -> Tensor:
        return token_sampler.sample(self._compute_logits(outputs, allow_eos))

    def compute_log_probabilities(self, outputs: Tensor, allow_eos: bool) -> Tensor:
        return self._compute_logits(outputs, allow_eos).log_softmax(dim=1)

    def compute_gates(self, state: DecoderState, token_ids: Tensor) -> GruGates | None:
        return self.generator.compute_gates(state, self.representation(token_ids))

    def _compute_logits(self, outputs: Tensor, allow_eos: bool) -> Tensor:
        return mask_special_tokens(self.representation.compute_logits(outputs), allow_eos)
