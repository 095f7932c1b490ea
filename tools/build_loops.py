"""The build hook that compiles `federator/loops/lines.py`. With no C compiler, the package is built without it."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from Cython.Build import cythonize
from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from setuptools import Distribution, Extension

_PLAIN_BUFFERS = "from federator.loops.buffers import Numbers, Reader, Size, Writer\n"


def compile_loops(loops: Path, scratch: Path) -> Path | None:
    """The extension module, or None if it could not be compiled."""
    before, after = (loops / "lines.py").read_text().split(_PLAIN_BUFFERS)
    source = scratch / "_compiled.pyx"
    source.write_text(f'{before}include "buffers.pxi"\n{after}')
    extension = Extension("federator.loops._compiled", [str(source)], extra_compile_args=["-O2", "-g0"])
    (extension,) = cythonize([extension], include_path=[str(loops)], quiet=True)
    extension.optional = True
    distribution = Distribution({"ext_modules": [extension]})
    command = distribution.get_command_obj("build_ext")
    command.build_lib = command.build_temp = str(scratch)
    distribution.run_command("build_ext")
    built = Path(command.get_ext_fullpath(extension.name))
    return built if built.exists() else None


class CompileLoops(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        loops = Path(self.root, "federator/loops")
        built = None if os.environ.get("FEDERATOR_NO_EXTENSIONS") else compile_loops(loops, Path(self._scratch.name))
        if version == "editable":
            for stale in loops.glob("_compiled.*"):
                stale.unlink()
        if built is None:
            self.app.display_warning("federator's loops were not compiled, so they will run as Python")
        elif version == "editable":
            shutil.copy(built, loops)
        else:
            build_data["force_include"][str(built)] = f"federator/loops/{built.name}"
            build_data["pure_python"], build_data["infer_tag"] = False, True

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
