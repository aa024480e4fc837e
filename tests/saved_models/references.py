"""Deterministic outputs of a model's networks, to compare with those stored by the release that saved it.

Each fixture's `reference.safetensors` holds "inputs/NAME" and "outputs/NAME". The inputs are:

token_ids   [batch, length]: indices into vocabulary.json, padded with EOS
labels      [batch]: label indices, all 0 for a model without labels
prompt_ids  [batch, prompt length]: EOS-padded
latents     [batch, latent size], for the latent method
noise       [batch, noise size]: a generator's input, or a recurrent generator's initial state
"""

from functools import partial

import torch
from torch import Tensor

from wordgan.networks.label_classifier import compute_ngram_features
from wordgan.networks.masks import compute_valid_mask, shift_tokens_right
from wordgan.text.vocabulary import EOS_ID


@torch.no_grad()
def compute_reference_outputs(model, inputs) -> dict[str, Tensor]:
    """Return float32 outputs by name, in eval mode. Per-token outputs cover each line's first EOS too."""
    if model.metadata.recipe["method"] == "pretrained":
        return _compute_pretrained_outputs(model, inputs)
    compute_outputs = {
        "likelihood": _compute_likelihood_outputs,
        "latent": _compute_latent_outputs,
        "recurrent": _compute_recurrent_outputs,
        "dp-gan": _compute_dp_gan_outputs,
        "matrix": partial(_compute_matrix_outputs, has_labels=bool(model.labels)),
    }[model.metadata.recipe["method"]]
    networks = model.method.networks.eval()
    outputs = compute_outputs(networks, inputs)
    outputs["word_vectors"] = networks.word_vectors.vectors[inputs["token_ids"][0]]
    return {name: output.float() for name, output in outputs.items()}


def _compute_pretrained_outputs(model, inputs):
    """Score the lines in the base model's tokens, after a header with a label, a prompt and a keyword."""
    generator = model.method.generator
    texts = model.vocabulary.decode(inputs["token_ids"].numpy())
    examples = [
        generator.prompt_format.build_example(generator.encode_header(label, texts[-1], ["the"]), text)
        for label, text in zip(inputs["labels"].tolist(), texts, strict=True)
    ]
    logits, targets = generator.build_language_model().compute_target_logits(examples)
    return {
        "log_probabilities": logits.log_softmax(dim=1)[range(len(targets)), targets],
        "label_probabilities": torch.from_numpy(
            model.method.label_check.classifier.compute_probabilities(compute_ngram_features(texts))
        ).float(),
    }


def _compute_decoder_outputs(networks, inputs, conditioning):
    """Score the lines given `conditioning` [batch, length, size]. Tokens are in batch-major order."""
    token_ids = inputs["token_ids"]
    nll = networks.decoder(token_ids, networks.embedding, conditioning)[compute_valid_mask(token_ids.T).T]
    outputs = {"log_probabilities": -nll}
    if networks.label_bias is not None:
        outputs["label_logit_bias"] = networks.label_bias[inputs["labels"][:, None], token_ids]
    return outputs


def _compute_likelihood_outputs(networks, inputs):
    conditions = networks.condition_encoder(inputs["labels"], inputs["prompt_ids"], networks.embedding)
    conditioning = conditions[:, None].expand(-1, inputs["token_ids"].shape[1], -1)
    return _compute_decoder_outputs(networks, inputs, conditioning)


def _compute_latent_outputs(networks, inputs):
    token_ids = inputs["token_ids"]
    conditions = networks.condition_encoder(inputs["labels"], inputs["prompt_ids"], networks.embedding)
    token_latents = networks.latent.encoder(token_ids, networks.embedding(token_ids))
    latents = (inputs["latents"] + networks.latent.offset)[:, None].expand_as(token_latents)
    residuals = latents - (token_latents.cumsum(dim=1) - token_latents)
    conditioning = torch.cat(
        [conditions[:, None].expand(-1, token_ids.shape[1], -1), latents, residuals], dim=2
    )
    return _compute_decoder_outputs(networks, inputs, conditioning) | {
        "encoder": networks.latent.encoder.pool_token_latents(token_latents),
        "generator": networks.latent.gaussian.unstandardize(
            networks.latent.generator(inputs["noise"], conditions), conditions
        ),
        "critic": networks.latent.critic(inputs["latents"], conditions),
    }


def _compute_recurrent_log_probabilities(networks, language_model, inputs):
    """Score the lines with a softmax over the whole vocabulary. Tokens are in time-major order."""
    token_ids = inputs["token_ids"].T
    mask = compute_valid_mask(token_ids)
    output = language_model.forward_teacher_forced(
        networks.representation(shift_tokens_right(token_ids)), inputs["noise"], mask
    )
    return (
        networks.representation.compute_logits(output)
        .log_softmax(dim=1)
        .gather(1, token_ids[mask][:, None])[:, 0]
    )


def _compute_recurrent_outputs(networks, inputs):
    token_ids = inputs["token_ids"].T
    mask = compute_valid_mask(token_ids)
    embeddings = networks.representation(token_ids)
    return {
        "log_probabilities": _compute_recurrent_log_probabilities(networks, networks.generator, inputs),
        "critic": networks.critic.build_prefix_scorer(embeddings, mask)(
            embeddings[mask]
        ),  # one score per prefix
    }


def _compute_dp_gan_outputs(networks, inputs):
    return {
        "log_probabilities": _compute_recurrent_log_probabilities(networks, networks.generator, inputs),
        "critic": _compute_recurrent_log_probabilities(networks, networks.critic, inputs),
    }


def _compute_matrix_outputs(networks, inputs, has_labels):
    token_ids = inputs["token_ids"]
    labels = [inputs["labels"]] if has_labels else []
    matrices = networks.build_codec(len(networks.word_vectors.vectors)).encode(token_ids)
    outputs = {
        "word_matrices": matrices,
        "generator": networks.generator(inputs["noise"], *labels),
        "critic": networks.critic(matrices, *labels),
    }
    if networks.settings.is_quantized:
        # Rounding to the nearest word hides small changes in the weights, and the queries before it do not.
        is_word = token_ids != EOS_ID
        rows, positions = is_word.nonzero(as_tuple=True)
        outputs["queries"] = networks.generator.context_encoder(
            matrices, is_word.sum(dim=1), inputs["labels"], rows, positions
        )
        outputs["corpus_vectors"] = networks.fitted_vectors.vectors[token_ids[0]]
    return outputs
