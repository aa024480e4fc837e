"""Loss functions and gradient penalties, as pure functions of tensors."""
