"""The settings of the label check, which any method with labels can have."""

from pydantic import Field

from wordgan.settings import Settings


class LabelCheckSettings(Settings):
    """A classifier of the real rows. A generated row that it gives another label is rejected."""

    enabled: bool = Field(False, description="Whether a model with labels has the classifier.")
    encoder: str = Field(
        "", description="A sentence encoder on the Hub or in a directory, or empty for word n-gram features."
    )
    revision: str | None = Field(None, description="The encoder's commit on the Hub. Training records it.")
    feature_count: int | None = Field(None, ge=1, description="The number of features. Training records it.")
    l2_penalty: float = Field(0.02, gt=0, description="The weight of the L2 penalty, against a summed loss.")
    min_probability: float = Field(
        0.5, ge=0, lt=1, description="The probability that a row's label needs, if most real rows reach it."
    )
