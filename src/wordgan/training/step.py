"""One training step."""

import torch
from torch import Tensor, nn

from wordgan.runtime.distributed import SINGLE_PROCESS, DistributedContext
from wordgan.runtime.precision import create_autocast_context
from wordgan.training.stage import Losses, Stage


def run_training_step(
    stage: Stage,
    step: int,
    learning_rate_factor: float,
    device: torch.device,
    context: DistributedContext = SINGLE_PROCESS,
) -> Losses:
    """Run each update of `stage`, and return its last losses under the names "UPDATE/LOSS".

    A non-finite loss or gradient leaves the weights unchanged and makes that update's "loss" NaN. With fused
    optimizers, the host never waits for the device.
    """
    step_losses: Losses = {}
    for update in stage.updates:
        groups = update.optimizer.param_groups
        parameters = [
            parameter for group in groups for parameter in group["params"] if parameter.requires_grad
        ]
        for group in groups:
            group["lr"] = group.setdefault("initial_lr", group["lr"]) * learning_rate_factor
        is_finite = torch.ones((), dtype=torch.bool, device=device)
        for iteration in range(step * update.repeats, (step + 1) * update.repeats):
            with create_autocast_context(device):
                losses = update.compute_losses(update.sample_batch(iteration))
            update.optimizer.zero_grad()
            losses["loss"].backward(inputs=parameters)
            losses = context.all_reduce_gradients(parameters, losses)
            gradient_norm = nn.utils.get_total_norm(
                [parameter.grad for parameter in parameters if parameter.grad is not None]
            )
            is_finite = is_finite & (gradient_norm + losses["loss"].detach()).isfinite().all()
            if update.max_gradient_norm:
                nn.utils.clip_grads_with_norm_(parameters, update.max_gradient_norm, gradient_norm)
            _step_optimizer(update.optimizer, is_finite)
            if update.post_step_hook:
                update.post_step_hook(iteration)
        losses = {**losses, "loss": losses["loss"].where(is_finite, torch.nan)}
        step_losses |= {f"{update.name}/{name}": loss.detach() for name, loss in losses.items()}
    return step_losses


def _step_optimizer(optimizer: torch.optim.Optimizer, is_finite: Tensor) -> None:
    if optimizer.defaults.get("fused"):
        # A fused kernel reads this flag on the device and skips the step, as it does for torch's GradScaler.
        optimizer.found_inf = (~is_finite).float()  # type: ignore[attr-defined]
        optimizer.step()
    elif is_finite:
        optimizer.step()
