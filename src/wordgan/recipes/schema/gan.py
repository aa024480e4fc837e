"""The settings of adversarial training."""

from typing import Literal

from pydantic import Field

from wordgan.settings import Decay, Settings


class AdversarialTrainingSettings(Settings):
    critic_steps: int = Field(1, ge=1, description="Critic updates in each training step.")
    generator_steps: int = Field(1, ge=1, description="Generator updates in each training step.")
    batch: int = Field(ge=2, description="The batch size.")
    learning_rate: float = Field(gt=0, description="Adam's learning rate for the generator.")
    critic_pace: float = Field(1.0, gt=0, description="The critic's learning rate, as a multiple of that.")
    cooling: bool = Field(description="Whether the learning rates warm up and then decay to zero.")
    betas: tuple[Decay, Decay] = Field(description="Adam's betas.")
    averaging: Decay = Field(description="The decay of the moving average of the generator's weights.")
    steps: int = Field(ge=1, description="The number of steps when there is no budget.")
    share: float = Field(gt=0, description="The stage's weight in the budget.")


class GanSettings(AdversarialTrainingSettings):
    objective: Literal["cross-entropy", "wasserstein-clip", "wasserstein-penalty", "relativistic"] = Field(
        description="The GAN loss."
    )
    penalty: float = Field(10.0, ge=0, description="The weight of the gradient penalty.")
    clip: float = Field(0.01, gt=0, description="The bound on the critic's weights under wasserstein-clip.")
