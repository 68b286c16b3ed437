"""Serves a copy of a data folder as S3 on loopback, with a delay on each request, until it is interrupted."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import seaweed
from pyarrow.fs import copy_files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--latency", default="30ms")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, seaweed.running(Path(folder)) as port:
        copy_files(args.data, f"{seaweed.BUCKET}/{args.data.name}", destination_filesystem=seaweed.file_system(port))
        proxy = ["go", "run", "./proxy", "--to", str(port), "--latency", args.latency]
        subprocess.run(proxy, cwd=Path(__file__).parent, check=True)


if __name__ == "__main__":
    main()
