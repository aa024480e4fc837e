from typing import get_type_hints

from wordgan.cli.options import InputOptions
from wordgan.io.records import ReadOptions


def test_input_options_match_read_options():
    assert InputOptions().to_kwargs() == ReadOptions().model_dump()
    for name in ("split", "input_format"):
        assert get_type_hints(InputOptions)[name] == ReadOptions.model_fields[name].annotation
