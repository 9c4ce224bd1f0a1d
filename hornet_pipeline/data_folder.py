"""Where Hornet keeps what is the user's own, for all projects."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    data = os.environ.get("HORNET_DATA_DIR") or platformdirs.user_data_dir("hornet", appauthor=False)
    return Path(data).absolute()
