"""Learn from a file of text and generate new text like it, with GANs over word embeddings."""

from wordgan.errors import NotEnoughLinesError, WordganError
lazy from wordgan.analysis.analyze import analyze_correlation, analyze_gates, analyze_losses, analyze_surface
lazy from wordgan.analysis.vector_space import open_vectors
lazy from wordgan.augmentation.augment import augment
lazy from wordgan.evaluation.assess import assess
lazy from wordgan.evaluation.compare import compare
lazy from wordgan.evaluation.evaluate import evaluate
lazy from wordgan.loading import load
lazy from wordgan.methods.method import Parts
lazy from wordgan.model import Model
lazy from wordgan.objectives.adversarial import Objective
lazy from wordgan.playground.server import play
lazy from wordgan.report.figures import draw
lazy from wordgan.report.html import write_page
lazy from wordgan.reproduction.reproduce import reproduce
lazy from wordgan.runs.demo import demo
lazy from wordgan.runs.inspect import inspect, read_texts
lazy from wordgan.runs.progress import Progress
lazy from wordgan.runs.train import train
lazy from wordgan.version import __version__

__all__ = [
    "Model",
    "NotEnoughLinesError",
    "Objective",
    "Parts",
    "Progress",
    "WordganError",
    "__version__",
    "analyze_correlation",
    "analyze_gates",
    "analyze_losses",
    "analyze_surface",
    "assess",
    "augment",
    "compare",
    "demo",
    "draw",
    "evaluate",
    "inspect",
    "load",
    "open_vectors",
    "play",
    "read_texts",
    "reproduce",
    "train",
    "write_page",
]
