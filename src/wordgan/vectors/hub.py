"""Downloads of the official GloVe archives, from Stanford's repository on the Hugging Face Hub."""

import logging
from pathlib import Path

lazy from huggingface_hub import hf_hub_download, try_to_load_from_cache

from wordgan.errors import WordganError, summarize_error

logger = logging.getLogger(__name__)

_REPOSITORY = "stanfordnlp/glove"
# Maps each vector name to the archive that contains it as <name>.txt.
ARCHIVE_NAMES = {
    **{f"glove.6B.{dim}d": "glove.6B.zip" for dim in (50, 100, 200, 300)},
    **{f"glove.twitter.27B.{dim}d": "glove.twitter.27B.zip" for dim in (25, 50, 100, 200)},
    "glove.42B.300d": "glove.42B.300d.zip",
    "glove.840B.300d": "glove.840B.300d.zip",
}


def fetch_archive(name: str) -> Path:
    """Return the path of the archive for `name`, a key of `ARCHIVE_NAMES`. A cached one needs no network."""
    archive_name = ARCHIVE_NAMES[name]
    if isinstance(cached_path := try_to_load_from_cache(_REPOSITORY, archive_name), str):
        return Path(cached_path)
    logger.info(f"Downloading {archive_name} from {_REPOSITORY} on the Hugging Face Hub. It will be cached.")
    try:
        return Path(hf_hub_download(_REPOSITORY, archive_name))
    # The HTTP client and hf_xet raise errors with no other common base class.
    except Exception as error:
        raise WordganError(
            f"Cannot download {archive_name} from {_REPOSITORY}: {summarize_error(error)}. "
            "Try again, or download it yourself and pass its path."
        ) from error
