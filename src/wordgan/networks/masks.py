"""Input shifting and masks for next-token prediction."""

import torch
from torch import Tensor
from torch.nn import functional as F

from wordgan.text.vocabulary import EOS_ID, UNKNOWN_ID

MASKED_LOGIT = -1e4  # Finite, so that a softmax over only masked entries is not NaN.


def shift_tokens_right(token_ids: Tensor) -> Tensor:
    """Return the previous token at each position of `token_ids` [length, n]. EOS is the start token."""
    return F.pad(token_ids[:-1], (0, 0, 1, 0), value=EOS_ID)


def compute_valid_mask(token_ids: Tensor) -> Tensor:
    """Return a mask of EOS-padded `token_ids` [length, n], true up to and including each first EOS."""
    return F.pad(token_ids[:-1] != EOS_ID, (0, 0, 1, 0), value=True)


def mask_special_tokens(logits: Tensor, allow_eos: bool) -> Tensor:
    """Set the unknown token's `logits` [n, k] to -inf, in place, and return them.

    Unless `allow_eos` is true, EOS is masked too.
    """
    logits[:, [UNKNOWN_ID] if allow_eos else [UNKNOWN_ID, EOS_ID]] = -torch.inf
    return logits
