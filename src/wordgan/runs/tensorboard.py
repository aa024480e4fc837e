"""Writing a run's log for TensorBoard."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

lazy from torch.utils.tensorboard import SummaryWriter

from wordgan.errors import WordganError
from wordgan.storage.model_directory import LogRecord


@contextmanager
def open_tensorboard_writer(path: Path, log: Iterable[LogRecord]) -> Iterator[Callable[[LogRecord], None]]:
    """Yield a function that writes a log record to `path`. `log` replaces any earlier events."""
    try:
        writer = SummaryWriter(str(path), purge_step=0)
    except OSError as error:
        raise WordganError(f"Can't write to {path}: {error.strerror}.") from error
    with writer:
        for record in log:
            _write_record(writer, record)
        yield partial(_write_record, writer)


def _write_record(writer: SummaryWriter, record: LogRecord) -> None:
    curves = dict(record.get("curves", {}))
    steps = curves.pop("step", [])
    for name, values in curves.items():
        for step, value in zip(steps, values, strict=True):
            writer.add_scalar(_format_tag(record["stage"], name), value, step)
    for name, value in record.items():
        if isinstance(value, float) and name != "seconds" and name not in curves:
            writer.add_scalar(_format_tag(record["stage"], name), value, record["step"])
    if samples := record.get("samples"):
        # TensorBoard renders text as Markdown, links and images included, unless it is indented as code.
        lines = "\n".join(samples).splitlines()
        writer.add_text("samples", "\n".join(f"    {line}" for line in lines), record["step"])
    writer.flush()


def _format_tag(stage: str, name: str) -> str:
    """Return "STAGE/NAME", without repeating the stage's name if its update has the same one."""
    return f"{stage}/{name.removeprefix(f'{stage}/')}"
