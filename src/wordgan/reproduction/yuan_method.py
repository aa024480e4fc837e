"""Figures 1 to 5 of Yuan, Suh and Pandey (2018), which describe the method and contain no results."""

from collections.abc import Iterator

from wordgan.reproduction.exhibits import Exhibit, Table
from wordgan.reproduction.plots import plot_data_flow

_EXAMPLE = "The c"


def build_method_exhibits() -> Iterator[Exhibit]:
    critic = "Discriminator\n(critic) RNN"
    yield Exhibit(
        "Figure 1",
        "Network topology",
        "Both networks are recurrent. The loss is that of WGAN-GP.",
        [
            plot_data_flow(
                [
                    ["Noise\n(initial state)", "Generator RNN", "Generated sequence", critic, "Score"],
                    ["Corpus", "Curriculum:\nfirst L tokens", "Real sequence", critic],
                ]
            )
        ],
    )
    prefixes = [_EXAMPLE[: length + 1].replace(" ", "␣") for length in range(len(_EXAMPLE))]
    yield Exhibit(
        "Figure 2",
        "Variable-length training",
        f"At length L = {len(_EXAMPLE)}, the critic scores every prefix of a line. A dot is padding.",
        table=Table(["Length", "Real sample"], [[len(text), _pad_prefix(text)] for text in prefixes]),
    )
    yield Exhibit(
        "Figure 3",
        "Teacher helping",
        "A fake sample is a real prefix and one generated token, shown as ▮.",
        table=Table(
            ["Length", "Fake sample"], [[len(text), _pad_prefix(text[:-1] + "▮")] for text in prefixes]
        ),
    )
    yield Exhibit(
        "Figure 4",
        "GloVe word vector fusion",
        "The input matrix has D rows, and not one for each word of the vocabulary.",
        [plot_data_flow([["Word", "GloVe vector\n[D]", "Linear projection\n[D, hidden size]", "RNN"]])],
    )
    yield Exhibit(
        "Figure 5",
        "GloVe word vector decoding",
        "Each output becomes the word with the highest cosine similarity.",
        [
            plot_data_flow(
                [["RNN output\n[D]", "Product with unit vectors\n[vocabulary size]", "Argmax", "Word"]]
            )
        ],
    )


def _pad_prefix(prefix: str) -> str:
    return " ".join(prefix.rjust(len(_EXAMPLE), "·"))
