"""The settings of the critic over contextual word vectors, and of line scores. Every method has them."""

from pydantic import Field

from wordgan.settings import Settings


class DiscriminatorSettings(Settings):
    """The critic that is trained after the generator, on the word vectors of a frozen pretrained encoder."""

    enabled: bool = Field(False, description="Whether the model has this critic.")
    encoder: str = Field(
        "distilbert/distilbert-base-uncased",
        min_length=1,
        description="An encoder on the Hub or in a directory.",
    )
    revision: str | None = Field(None, description="The encoder's commit on the Hub. Training records it.")
    feature_count: int | None = Field(None, ge=1, description="The number of features. Training records it.")
    batch_size: int = Field(128, ge=2, description="The number of lines that are generated in each step.")
    sample_tokens: int = Field(30_000, ge=1, description="About how many tokens are generated in all steps.")
    budget_weight: float = Field(0.4, gt=0, description="Its part of a budget, if the generator's is 1.")
    default_minutes: float = Field(4, gt=0, description="The stage's time limit when there is no budget.")
    learning_rate: float = Field(3e-4, gt=0, description="Adam's learning rate for the critic.")
    l2_penalty: float = Field(500, gt=0, description="The weight of the L2 penalty, against a summed loss.")
    generator_learning_rate: float = Field(
        0, ge=0, description="Adam's learning rate for adversarial fine-tuning of the generator. 0 is none."
    )
    acceptance_rate: float = Field(
        0.5, ge=0.01, le=1, description="The fraction of lines that rejection sampling keeps. 1 turns it off."
    )
    realism_weight: float = Field(
        1, ge=0, description="How strongly it prefers lines that look real rather than generated."
    )
    coherence_weight: float = Field(
        1, ge=0, description="How strongly it prefers lines that look real rather than corrupted."
    )


class ScoringSettings(Settings):
    language_model: str = Field(
        "",
        description="The causal language model that scores lines, on the Hub or in a directory. "
        "By default it is the base model, or SmolLM2-135M for a method without one.",
    )
