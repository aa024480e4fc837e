"""Compare the speed of the method `pretrained` with transformers' `generate` and `Trainer`.

python benchmarks/pretrained.py sampling MODEL_DIRECTORY
python benchmarks/pretrained.py training CORPUS
"""

import copy
import tempfile
import time
from pathlib import Path

import peft
import torch
import transformers
from cyclopts import App

import wordgan
from wordgan.methods.method import NO_PARTS
from wordgan.methods.pretrained.method import PretrainedMethod
from wordgan.runs.config import RunConfig
from wordgan.runs.corpus_loading import load_training_data
from wordgan.runs.initialization import initialize_model
from wordgan.text.corpus import Corpus
from wordgan.training.step import run_training_step

app = App()


def read_clock() -> float:
    """Return CPU seconds under one thread, which other jobs disturb less, and otherwise wall seconds."""
    return time.process_time() if torch.get_num_threads() == 1 else time.perf_counter()


@app.command(name="sampling")
def compare_sampling(
    model_directory: Path, line_count: int = 1000, batch_sizes: tuple[int, ...] = (64,)
) -> None:
    """Print the lines a second of an unlabelled model. `generate` gets merged weights and no filters."""
    model = wordgan.load(model_directory, device="cpu")
    start_time = read_clock()
    lines = model.generate(line_count, seed=0)
    own_rate = line_count / (read_clock() - start_time)
    print(f"wordgan: {own_rate:.1f} lines/s, {len(' '.join(lines).split()) / line_count:.1f} words a line")

    assert isinstance(model.method, PretrainedMethod)
    generator = model.method.generator
    networks = generator.networks
    merged_model = merge_adapter(model.method)
    logit_bias = networks.logit_bias.detach().masked_fill(~networks.statistics.is_output, -torch.inf)
    merged_model.get_output_embeddings().bias = torch.nn.Parameter(logit_bias)
    header = torch.tensor([generator.encode_header(None, "", [])])
    end_id = generator.prompt_format.end_id
    for batch_size in batch_sizes:
        torch.manual_seed(0)
        input_ids = header.expand(batch_size, -1)
        rows = []
        start_time = read_clock()
        while len(rows) < line_count // 2:
            output_ids = merged_model.generate(
                input_ids,
                attention_mask=torch.ones_like(input_ids),
                do_sample=True,
                top_k=0,
                min_p=model.method.recipe.sampling.min_p,
                max_new_tokens=int(networks.statistics.max_length),
                eos_token_id=end_id,
                pad_token_id=end_id,
            )
            rows += generator.prompt_format.decode_lines(output_ids[:, header.shape[1] :].tolist())
        rate = len(rows) / (read_clock() - start_time)
        word_count = len(" ".join(rows).split()) / len(rows)
        ratio = own_rate / rate
        print(f"generate, batch {batch_size}: {rate:.1f} lines/s, {word_count:.1f} words; ratio {ratio:.2f}")


def merge_adapter(method: PretrainedMethod) -> transformers.PreTrainedModel:
    """Return a copy of the base model with the adapter's updates added to its weights."""
    base, adapter = copy.deepcopy((method.generator.base, method.networks.adapter))
    for layer, update in zip(adapter.layers, adapter.updates, strict=True):
        layer.weight.data += (update.up @ update.down).data
    return base


@app.command(name="training")
def compare_training(
    corpus_path: Path, steps: int = 60, learning_rates: tuple[float, ...] = (5e-5, 2e-3)
) -> None:
    """Print the seconds to the held-out loss that `Trainer` reaches in `steps`. Its default rate is 5e-5."""
    method, corpus = build_method(corpus_path, None)
    results = {}
    for learning_rate in learning_rates:
        with tempfile.TemporaryDirectory() as directory:
            seconds = train_with_peft(method, corpus, steps, learning_rate, directory)
            # Scoring it as a base model with an empty adapter gives both the same lines and output tokens.
            _, loss = train_adapter(*build_method(corpus_path, directory), step_count=0)
        results[learning_rate] = (seconds, loss)
        print(f"Trainer, learning rate {learning_rate}: loss {loss:.3f} in {seconds:.1f} s")
    step_count = 4
    while results:
        own_seconds, own_loss = train_adapter(*build_method(corpus_path, None), step_count)
        print(f"wordgan, {step_count} steps: loss {own_loss:.3f} in {own_seconds:.1f} s")
        for learning_rate, (seconds, loss) in list(results.items()):
            if own_loss <= loss or own_seconds > seconds:
                print(f"  ratio to learning rate {learning_rate}: {seconds / own_seconds:.2f}")
                del results[learning_rate]
        step_count = round(1.5 * step_count)


def build_method(corpus_path: Path, base_model: str | None) -> tuple[PretrainedMethod, Corpus]:
    config = RunConfig.from_arguments(
        recipe="pretrained",
        base_model=base_model,
        settings=None,
        unit=None,
        seed=0,
        vectors=None,
        read_options={},
    )
    data = load_training_data(corpus_path, config)
    torch.manual_seed(0)
    method = initialize_model(config, data, NO_PARTS).method
    assert isinstance(method, PretrainedMethod)
    return method, data.corpus


def train_adapter(method: PretrainedMethod, corpus: Corpus, step_count: int) -> tuple[float, float]:
    """Return the seconds of `step_count` steps, and the held-out loss after them."""
    spec = method.build_stages(corpus, 0)[0]
    stage = spec.build()
    start_time = read_clock()
    for step in range(step_count):
        run_training_step(stage, step, spec.schedule(step, step / step_count), method.device)
    seconds = read_clock() - start_time
    with torch.no_grad():
        result = stage.validate()
    assert result
    return seconds, result.score


def train_with_peft(
    method: PretrainedMethod, corpus: Corpus, steps: int, learning_rate: float, directory: str
) -> float:
    """Train with the defaults of peft and `Trainer`, save the merged model, and return the seconds."""
    generator = method.generator
    tokenizer = generator.prompt_format.tokenizer
    header_ids = generator.encode_header(None, "", [])
    dataset = []
    for ids in generator.prompt_format.encode_lines(list(corpus.iterate_texts("train"))):
        line_ids = [*ids, generator.prompt_format.end_id]
        dataset.append({"input_ids": header_ids + line_ids, "labels": [-100] * len(header_ids) + line_ids})
    tokenizer.pad_token = tokenizer.eos_token
    model = peft.get_peft_model(copy.deepcopy(generator.base), peft.LoraConfig(task_type="CAUSAL_LM"))
    arguments = transformers.TrainingArguments(
        directory,
        max_steps=steps,
        learning_rate=learning_rate,
        use_cpu=True,
        save_strategy="no",
        disable_tqdm=True,
    )
    collator = transformers.DataCollatorForSeq2Seq(tokenizer)
    trainer = transformers.Trainer(model, arguments, data_collator=collator, train_dataset=dataset)
    start_time = read_clock()
    trainer.train()
    seconds = read_clock() - start_time
    model.merge_and_unload().save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return seconds


if __name__ == "__main__":
    app()
