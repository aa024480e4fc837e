"""Cancelling a request between batches, so that one that finds no line can be stopped too."""

from dataclasses import dataclass, fields
from typing import Any

from wordgan.generation.pipeline import GenerationPipeline
from wordgan.model import Model


class RequestCancelledError(Exception):
    """The user has pressed Stop or started another request."""


@dataclass
class RequestState:
    """The state of one panel in one browser tab."""

    is_cancelled: bool = False

    def cancel(self) -> None:
        self.is_cancelled = True

    def raise_if_cancelled(self) -> None:
        if self.is_cancelled:
            raise RequestCancelledError


class CancellableModel(Model):
    """A view of `model` that raises `RequestCancelledError` before a batch once `state` is cancelled."""

    def __init__(self, model: Model, state: RequestState) -> None:
        super().__init__(**{field.name: getattr(model, field.name) for field in fields(model)})
        self._state = state

    def _build_pipeline(self, *args: Any, **kwargs: Any) -> GenerationPipeline:
        pipeline = super()._build_pipeline(*args, **kwargs)
        pipeline.on_batch = self._state.raise_if_cancelled
        return pipeline
