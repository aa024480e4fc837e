import subprocess
import sys

PROGRAM = """
import sys, wordgan
wordgan.load(sys.argv[1]).generate(1, raw=True)
print([name for name in ("transformers", "sklearn", "matplotlib", "wordfreq") if name in sys.modules])
"""


def test_latent_generation_imports_no_other_slow_library(get_saved_model_path):
    command = [sys.executable, "-c", PROGRAM, get_saved_model_path("latent")]
    assert subprocess.check_output(command, text=True).strip() == "[]"
