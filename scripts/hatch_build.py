"""Builds the binary into the wheel. It needs Go, and GOOS and GOARCH choose another platform."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The binary is static, so it suits any Linux.
PLATFORMS = {
    "linux/amd64": "manylinux_2_17_x86_64.musllinux_1_2_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.musllinux_1_2_aarch64",
    "darwin/amd64": "macosx_13_0_x86_64",
    "darwin/arm64": "macosx_13_0_arm64",
}


class BuildBinary(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not shutil.which("go"):
            raise SystemExit("Building Carbide needs Go 1.27 on the PATH. A built wheel does not.")
        target = "/".join(subprocess.check_output(["go", "env", "GOOS", "GOARCH"], text=True).split())
        if target not in PLATFORMS:
            raise SystemExit(f"Carbide does not run on {target}, only on {', '.join(PLATFORMS)}.")
        self.folder = tempfile.TemporaryDirectory()
        binary = str(Path(self.folder.name) / "carbide")
        build = ["go", "build", "-trimpath", "-o", binary, "./cmd/carbide"]
        subprocess.run(build, cwd=self.root, env=os.environ | {"CGO_ENABLED": "0"}, check=True)
        build_data |= {"pure_python": False, "tag": f"py3-none-{PLATFORMS[target]}"}
        build_data["shared_scripts"][binary] = "carbide"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()
