"""How much disk prefpolicy takes: installed without extras, and its default models.

    python benchmarks/size.py

It installs this checkout into a new virtual environment, so it needs a package index. The size is
that of site-packages with its bytecode, less pip and setuptools. The models are measured in the
Hugging Face cache, and downloaded first if they are not there.
"""

import subprocess
import sys
import tempfile
import venv
from importlib.metadata import distributions
from pathlib import Path

from prefpolicy.words.model import TOKENIZER, find_model
from prefpolicy.words.settings import DEFAULT_MODEL

CHECKOUT = Path(__file__).resolve().parent.parent
MIB = 1 << 20
INSTALLER = ("pip", "setuptools")


def installed_bytes() -> dict[str, int]:
    """By distribution. Each one's record lists its files, bytecode included."""
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder)
        pip = [sys.executable, "-m", "pip", "--python", folder]
        subprocess.run([*pip, "install", "--quiet", "--compile", CHECKOUT], check=True)
        places = [str(each) for each in Path(folder).glob("[Ll]ib/**/site-packages")]
        return {
            each.name: sum(Path(str(file.locate())).stat().st_size for file in each.files or ())
            for each in distributions(path=places)
            if each.name not in INSTALLER
        }


def model_bytes() -> int:
    files = find_model(DEFAULT_MODEL, download=True, notify=print)
    return sum(path.stat().st_size for path in (files.weights, files.folder / TOKENIZER))


def main() -> None:
    sizes = installed_bytes()
    for name in sorted(sizes, key=sizes.__getitem__, reverse=True):
        print(f"{sizes[name] / MIB:6.1f} MiB  {name}")
    print(f"Installed without extras: {sum(sizes.values()) / MIB:.1f} MiB")
    print(f"Default models: {model_bytes() / MIB:.1f} MiB")


if __name__ == "__main__":
    main()
