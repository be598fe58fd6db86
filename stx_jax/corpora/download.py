"""Downloads the files of Li et al. (2018) and verifies each against its git blob id."""

import http.client
import os
import urllib.request
from pathlib import Path

from stx_jax.corpora.li_layout import blob_id
from stx_jax.errors import UsageError

BASE_URL = (
    "https://raw.githubusercontent.com/lijuncen/Sentiment-and-Style-Transfer/"
    "14a48fa3f49a5d0020083830901037a4640deab4/data"
)
_TIMEOUT_SECONDS = 10
_MAX_BYTES = 1 << 28
_WAY_OUT = (
    "Pass --config.data.path=FOLDER with a copy of the corpus, or set STX_DATA_URL to a mirror."
)

BLOB_IDS = {
    "amazon": {
        "reference.0": "d3639e5331a673f746a6ffe9f0deccc1e95cc6bd",
        "reference.1": "7e0f0ab8a3bfdd2079fd7c14929723ec2d2964c7",
        "sentiment.dev.0": "eee39d0f988caf3a0ef4379c2cbed3bb229f3fb1",
        "sentiment.dev.1": "b380e60b982716ef8cec8ab3e6e233583c9fe8af",
        "sentiment.test.0": "22d0e2f75fd8702ced7f9bc423f6de1bfcd25318",
        "sentiment.test.1": "8719c4ddad7e30caddc64b8242e53eadee07c41d",
        "sentiment.train.0": "fb85465678d4d1a9c02ec2107813c77bf290ffc9",
        "sentiment.train.1": "716a1737620c68250f19c31ae80195561c55a24f",
    },
    "imagecaption": {
        "reference.0": "6c4d93ec808854afbc57c75b33c111f6539395b6",
        "reference.1": "bf4e3720730bc22135da1b01d72f49bb32a45e99",
        "sentiment.dev.0": "01b932cb3f4d53b55b473eb1d5f04631b6420bab",
        "sentiment.dev.1": "bcdd35ce3521333be9229f2804b32aaff60d1054",
        "sentiment.test.0": "d46650a02a5e548a681d180a4e3c10a98c9232e0",
        "sentiment.test.1": "d46650a02a5e548a681d180a4e3c10a98c9232e0",
        "sentiment.train.0": "c0c378b07025a445310722c4a4939e1ee39d1ba0",
        "sentiment.train.1": "405ab395e5c44d4e650636a0aefecdaed0bd13ac",
    },
    "yelp": {
        "reference.0": "401cf00e34277ccc37f2449e23e60d346b46f6e1",
        "reference.1": "7969ad0b5fbc22b8609fc8e0dd4bebf70fcb8976",
        "sentiment.dev.0": "6a3b1edc58b7af4ccf8f1ebb524ae11c4d683ce5",
        "sentiment.dev.1": "42b3eb75504547c985b3dcfecace0729ab272ace",
        "sentiment.test.0": "2644815d5cff0683587f8890337761642ae8ca2b",
        "sentiment.test.1": "248f90c61f8c20cb680bc507f587ad75b479c590",
        "sentiment.train.0": "e99b47df0b0ff84de07ea931769a2b5bb3325ac1",
        "sentiment.train.1": "3e8e85b9d6b0b50f26541674d280fbd7c88ee2f8",
    },
}


def download(corpus: str, folder: Path, base_url: str = "") -> None:
    """Puts the files of one of the corpora in `BLOB_IDS` into `folder`."""
    base_url = (base_url or os.environ.get("STX_DATA_URL") or BASE_URL).rstrip("/")
    for name, expected in BLOB_IDS[corpus].items():
        url = f"{base_url}/{corpus}/{name}"
        try:
            with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
                content = response.read(_MAX_BYTES)
        except (OSError, ValueError, http.client.HTTPException) as error:
            cause = getattr(error, "reason", error)
            raise UsageError(f"Cannot download {url}: {cause}.\n{_WAY_OUT}") from None
        if blob_id(content) != expected:
            raise UsageError(f"{url} is not the published file: its hash differs.\n{_WAY_OUT}")
        (folder / name).write_bytes(content)
