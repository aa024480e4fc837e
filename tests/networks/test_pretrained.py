import http.server
import json
import os
import shutil
import threading

import pytest
import torch
import transformers
from huggingface_hub import constants as hub_constants
from huggingface_hub import hf_hub_download

from wordgan.errors import WordganError
from wordgan.networks.pretrained import load_pretrained_model, load_tokenizer, pin_model

SIZES = {"vocab_size": 8, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "b", "c"]


@pytest.fixture
def causal_directory(tmp_path):
    config = transformers.GPT2Config(**SIZES, bos_token_id=0, eos_token_id=0)
    transformers.GPT2LMHeadModel(config).save_pretrained(tmp_path / "causal")
    return tmp_path / "causal"


@pytest.fixture
def masked_directory(tmp_path):
    config = transformers.BertConfig(**SIZES, intermediate_size=8)
    transformers.BertForMaskedLM(config).save_pretrained(tmp_path / "masked")
    transformers.BertTokenizer(vocab={token: index for index, token in enumerate(TOKENS)}).save_pretrained(
        tmp_path / "masked"
    )
    return tmp_path / "masked"


@pytest.fixture
def mock_hub(monkeypatch, causal_directory):
    """Serve `causal_directory` as every repository, and return the requested (file, revision) pairs."""
    requests = []

    def get_cached_files(path_or_repo_id, filenames, revision=None, **kwargs):
        requests.extend((name, revision) for name in filenames)
        paths = [causal_directory / name for name in filenames]
        return [str(path) for path in paths if path.exists()] or None

    def fail(*args, **kwargs):
        pytest.fail("The loader bypassed the mock or asked for a conversion.")

    monkeypatch.setattr("transformers.utils.hub.cached_files", get_cached_files)
    monkeypatch.setattr(
        "huggingface_hub.HfApi.resolve_revision", lambda self, *args, **kwargs: kwargs["revision"]
    )
    monkeypatch.setattr("transformers.modeling_utils.auto_conversion", fail)
    monkeypatch.setattr("socket.getaddrinfo", fail)
    return requests


def update_config(directory, **values):
    path = directory / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


def test_model_is_frozen_and_in_eval_mode(causal_directory):
    model = load_pretrained_model(causal_directory, "causal")
    assert not model.training
    assert not any(parameter.requires_grad for parameter in model.parameters())


def test_encoder_and_tokenizer_load_from_masked_model(masked_directory):
    input_ids = load_tokenizer(masked_directory)("a b", return_tensors="pt")["input_ids"]
    states = load_pretrained_model(masked_directory, "encoder")(input_ids).last_hidden_state
    assert states.shape == (1, 4, SIZES["hidden_size"])


def test_masked_model_is_rejected_as_causal(masked_directory):
    with pytest.raises(WordganError, match="not a causal language model"):
        load_pretrained_model(masked_directory, "causal")


def test_bidirectional_model_without_masked_head_is_rejected_as_causal(tmp_path):
    torch.manual_seed(0)
    config = transformers.XLNetConfig(vocab_size=8, d_model=8, n_layer=1, n_head=1, initializer_range=0.5)
    transformers.XLNetLMHeadModel(config).save_pretrained(tmp_path)
    with pytest.raises(WordganError, match="not a causal language model"):
        load_pretrained_model(tmp_path, "causal")


def test_missing_head_is_rejected(tmp_path):
    transformers.BertModel(transformers.BertConfig(**SIZES, intermediate_size=8)).save_pretrained(tmp_path)
    with pytest.raises(WordganError, match="has no weights for"):
        load_pretrained_model(tmp_path, "masked")


def test_bin_weights_are_rejected_without_conversion_request(mock_hub, causal_directory):
    (causal_directory / "model.safetensors").rename(causal_directory / "pytorch_model.bin")
    environment = dict(os.environ)
    with pytest.raises(WordganError, match=r"no model\.safetensors"):
        load_pretrained_model("owner/model", "causal")
    assert dict(os.environ) == environment


def test_config_cannot_select_other_weights_file(causal_directory):
    (causal_directory / "adapter_model.bin").write_text("not a pickle")
    update_config(causal_directory, transformers_weights="adapter_model.bin")
    assert load_pretrained_model(causal_directory, "causal").config.model_type == "gpt2"


def test_revision_applies_to_every_file(mock_hub):
    load_pretrained_model("owner/model", "causal", revision="v1")
    assert ("model.safetensors", "v1") in mock_hub
    assert {revision for _, revision in mock_hub} == {"v1"}


def test_model_downloaded_by_commit_is_found_offline_by_name(causal_directory, tmp_path, monkeypatch):
    commit = "a" * 40

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.content = (causal_directory / self.path.rpartition("/")[2]).read_bytes()
            self.send_response(200)
            self.send_header("X-Repo-Commit", commit)
            self.send_header("ETag", str(len(self.content)))
            self.send_header("Content-Length", str(len(self.content)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(self.content)

    monkeypatch.setattr(hub_constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(hub_constants, "HF_HUB_ETAG_TIMEOUT", 10)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        template = f"http://127.0.0.1:{server.server_port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr(hub_constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        name, revision = pin_model("owner/model")
        hf_hub_download(name, "model.safetensors", revision=revision)
        server.shutdown()
    assert pin_model("owner/model") == ("owner/model", commit)


def test_failed_download_raises_one_line(mock_hub, monkeypatch):
    def fail_download(*args, **kwargs):
        raise RuntimeError("Data processing error: CAS service error\nrequest id 1")

    monkeypatch.setattr("transformers.utils.cached_file", fail_download)
    with pytest.raises(WordganError, match=r"^Cannot load the model owner/model: [^\n]*CAS service[^\n]*$"):
        load_pretrained_model("owner/model", "causal")


def test_repository_code_is_not_run(causal_directory, tmp_path):
    marker = tmp_path / "marker"
    (causal_directory / "custom.py").write_text(f"open({str(marker)!r}, 'w').close()")
    update_config(causal_directory, model_type="custom", auto_map={"AutoConfig": "custom.Config"})
    with pytest.raises(WordganError, match="custom code"):
        load_pretrained_model(causal_directory, "causal")
    assert not marker.exists()


def test_truncated_weights_raise_wordgan_error(causal_directory):
    os.truncate(causal_directory / "model.safetensors", 100)
    with pytest.raises(WordganError, match="Cannot load the model"):
        load_pretrained_model(causal_directory, "causal")


def test_missing_tokenizer_files_are_rejected(causal_directory):
    with pytest.raises(WordganError, match="tokenizer"):
        load_tokenizer(causal_directory)


def test_missing_directory_is_rejected(causal_directory):
    shutil.rmtree(causal_directory)
    with pytest.raises(WordganError, match="is not a directory"):
        load_pretrained_model(causal_directory, "causal")


def test_huge_hub_timeout_is_capped_only_while_loading(causal_directory, monkeypatch):
    timeouts = []

    def record_timeout(*args, **kwargs):
        timeouts.append(hub_constants.HF_HUB_ETAG_TIMEOUT)
        return "model.safetensors"

    monkeypatch.setattr(hub_constants, "HF_HUB_ETAG_TIMEOUT", 10**9)
    monkeypatch.setattr("transformers.utils.cached_file", record_timeout)
    load_pretrained_model(causal_directory, "causal")
    assert max(timeouts) * 1000 < 2**31
    assert hub_constants.HF_HUB_ETAG_TIMEOUT == 10**9
