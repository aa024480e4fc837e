"""The tables of docs/critic.md: best-of for `latent`, and the ablation of the critic for `pretrained`."""

from collections.abc import Iterator

from runs import Result, Workspace, print_table

LINE_COUNT = 2000
COLUMNS = ["distance", "detector-auc", "self-bleu-4", "near-copies", "length"]
NO_REJECTION = ["--set", "discriminator.acceptance_rate=1"]
TRAINING_OPTIONS = {
    "latent": ["--recipe", "latent"],
    "likelihood": ["--recipe", "pretrained", "--minutes", "15", "--set", "discriminator.enabled=false"],
    "critic": ["--recipe", "pretrained", "--minutes", "15", "--set", "discriminator.enabled=true"],
}
TRAINING_OPTIONS["fine-tuned"] = [
    *TRAINING_OPTIONS["critic"],
    *("--set", "discriminator.generator_learning_rate=0.0003"),
]
# Each run's model, and its options of `generate`.
RUNS = {
    "latent": ("latent", []),
    "latent-best-of-4": ("latent", ["--best-of", "4"]),
    **{f"likelihood-{value}": ("likelihood", ["--temperature", value]) for value in ("0.8", "1", "1.2")},
    "without-rejection": ("critic", NO_REJECTION),
    "rejection": ("critic", ["--set", "discriminator.acceptance_rate=0.5"]),
    "fine-tuned": ("fine-tuned", NO_REJECTION),
}


def run_ablation(workspace: Workspace) -> Iterator[tuple[str, Result]]:
    dataset = workspace.captions
    for name, (model_name, options) in RUNS.items():
        if workspace.is_selected(name):
            result = workspace.train_model(model_name, dataset.train, TRAINING_OPTIONS[model_name])
            yield name, result | workspace.score_model(name, model_name, dataset, LINE_COUNT, options)


if __name__ == "__main__":
    print_table(run_ablation(Workspace.from_arguments(__doc__)), ["seconds", *COLUMNS])
