"""The model card, which is the README.md of a model directory."""

from wordgan.storage.metadata import ModelMetadata
from wordgan.text.tokenization import UNIT_NAMES


def summarize_model(metadata: ModelMetadata) -> dict[str, str]:
    """Return one line each on the model's "Method", "Corpus" and "Training"."""
    method = f"{metadata.recipe['method']}, over {UNIT_NAMES[metadata.unit]}"
    if base_model := metadata.recipe.get("base_model"):
        revision = f" at revision {base_model['revision']}" if base_model["revision"] else ""
        method = f"pretrained, an adapter for {base_model['name']}{revision}"
    if "vectors" in metadata.recipe:
        method += f", with vectors {'read from a file' if metadata.vector_file else 'fitted on the corpus'}"
    training = f"{metadata.steps:,} steps in {metadata.seconds:,.0f} s, seed {metadata.seed}"
    corpus = metadata.corpus
    return {
        "Method": method,
        "Corpus": f"{corpus['train_lines']:,} training lines, with a vocabulary of {corpus['vocabulary']:,}",
        "Training": training if metadata.finished else f"{training}, not finished",
    }


def render_model_card(metadata: ModelMetadata) -> str:
    """Return the model card as Markdown."""
    summary = "\n".join(f"- {name}: {value}" for name, value in summarize_model(metadata).items())
    if metadata.recipe["text"]["keep_identifiers"]:
        redaction = "Identifiers were kept in the corpus, so the model may generate them."
    else:
        redaction = "The identifiers and rare names that were detected were redacted before training."
    if "base_model" in metadata.recipe:
        redaction += (
            "\nThe base model is not in this directory, and has its own licence. It can write names,"
            "\naddresses and claims of its own, which were never in the corpus and may belong to real people."
        )
    return f"""# A wordgan model

It generates new lines like those of its corpus: `wordgan generate THIS_DIRECTORY -n 10`.

{summary}
- Trained with wordgan {metadata.wordgan_version}. `model.json` has every setting, and `log.jsonl` the log.

## Privacy

{redaction}
This directory holds the corpus's vocabulary, any labels, and hashes of its lines, but not the lines.

**This is not anonymisation. The model is as sensitive as its corpus.** It can generate lines close to real
ones, `--raw` can generate real ones, and the hashes tell whether a guessed line was in the corpus.
Its output can be false or offensive, and repeats the corpus's biases.
"""
