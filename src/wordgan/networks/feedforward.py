"""The SwiGLU feed-forward layer (Shazeer, 2020)."""

from torch import Tensor, nn
from torch.nn import functional as F

from wordgan.networks.dropout import apply_dropout


class SwiGlu(nn.Module):
    """Maps [..., input_size] to [..., output_size] as down_projection(dropout(silu(gate) * value))."""

    def __init__(self, input_size: int, hidden_size: int, output_size: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.dropout = dropout
        self.up_projection = nn.Linear(input_size, 2 * hidden_size)
        self.down_projection = nn.Linear(hidden_size, output_size)

    def forward(self, inputs: Tensor) -> Tensor:
        activations = apply_swiglu(self.up_projection(inputs))
        return self.down_projection(apply_dropout(activations, self.dropout, self.training))


def apply_swiglu(projections: Tensor) -> Tensor:
    """Return silu(gate) * value, from their concatenation [..., 2 * hidden_size]."""
    gate, value = projections.chunk(2, dim=-1)
    return F.silu(gate) * value
