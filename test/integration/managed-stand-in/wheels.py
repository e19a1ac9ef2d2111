"""Writes empty wheels under the names of the runtime's packages, into the folder given."""
import sys
from pathlib import Path
from zipfile import ZipFile

RELEASES = "torch-2.8.0 transformers-5.10.2 transformers-5.11.0 peft-0.19.1 accelerate-1.13.0 safetensors-0.7.0"

for release in RELEASES.split():
    name, version = release.split("-")
    files = {
        f"{name}/__init__.py": f"version = {version!r}\n",
        f"{release}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{release}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{release}.dist-info/RECORD": "",
    }
    with ZipFile(Path(sys.argv[1], f"{release}-py3-none-any.whl"), "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, "".join(f"{listed},,\n" for listed in files) if path.endswith("RECORD") else text)
