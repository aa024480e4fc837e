"""The table of docs/methods.md: `latent`, its ablation without the GAN, and `likelihood`."""

from collections.abc import Iterator

from runs import Result, Workspace, print_table

LINE_COUNT = 10_000
COLUMNS = ["perplexity", "distance", "bleu-4", "self-bleu-4", "near-copies", "vocabulary", "length"]


def run_recipes(workspace: Workspace) -> Iterator[tuple[str, Result]]:
    runs = {
        "latent": (workspace.captions, ["--recipe", "latent"]),
        "likelihood": (workspace.captions, ["--recipe", "likelihood"]),
        "latent-news": (workspace.news, ["--recipe", "latent", "--minutes", "20"]),
    }
    for name, (dataset, options) in runs.items():
        if not workspace.is_selected(name):
            continue
        result = workspace.train_model(name, dataset.train, options)
        result |= workspace.score_model(name, name, dataset, LINE_COUNT)
        yield "real text", result["real"]
        yield name, result
        if name.startswith("latent"):
            ablation_name = f"{name}-gaussian"
            ablation_options = ["--set", "codes.gaussian=true"]
            yield (
                ablation_name,
                workspace.score_model(ablation_name, name, dataset, LINE_COUNT, ablation_options),
            )


if __name__ == "__main__":
    print_table(run_recipes(Workspace.from_arguments(__doc__)), ["seconds", "MB", *COLUMNS])
