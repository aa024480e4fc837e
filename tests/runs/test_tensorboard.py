import signal

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugin_util import markdown_to_safe_html

import wordgan
from wordgan import validation
from wordgan.runs.tensorboard import open_tensorboard_writer


def read_events(path):
    return EventAccumulator(str(path)).Reload()


def read_sample_texts(path):
    events = read_events(path).Tensors("samples/text_summary")
    return [event.tensor_proto.string_val[0].decode() for event in events]


def test_resumed_run_writes_each_log_record_once(make_tiny_config, grammar_lines, tmp_path):
    def interrupt(progress):
        if progress.step == 30:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        wordgan.train(
            grammar_lines,
            tmp_path,
            steps=60,
            progress=interrupt,
            tensorboard=True,
            **make_tiny_config("likelihood"),
        )
    log = wordgan.train(grammar_lines, tmp_path, resume=True, tensorboard=True).log
    path = tmp_path / "tensorboard"
    records = [record for record in log if "validation" in record]
    events = read_events(path).Scalars("language model/validation")
    assert [event.step for event in events] == [record["step"] for record in records]
    assert [event.value for event in events] == pytest.approx([record["validation"] for record in records])
    assert read_events(path).Scalars("language model/loss")[-1].step == 60
    assert [line.strip() for line in read_sample_texts(path)[-1].splitlines()] == log[-1]["samples"]


def test_samples_are_not_rendered_as_markdown(tmp_path):
    samples = ["![a](b.png) <b>c</b>", "```", "</pre> *d*\r# [e](f)"]
    with open_tensorboard_writer(tmp_path, [{"stage": "gan", "step": 1, "samples": samples}]):
        pass
    html = markdown_to_safe_html(read_sample_texts(tmp_path)[0])
    assert html.count("<") == 4
    assert html.startswith("<pre><code>![a](b.png) &lt;b&gt;")


def test_missing_extra_is_reported_before_the_corpus_is_read(monkeypatch, tmp_path):
    monkeypatch.setattr(validation, "find_spec", lambda name: None)
    with pytest.raises(wordgan.WordganError, match=r"\[tensorboard\]"):
        wordgan.train(tmp_path / "absent.txt", tmp_path / "model", tensorboard=True)
    assert not (tmp_path / "model").exists()
