"""Has the Autotools build make the Python package's extension, and the files of its sdist."""

import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.sdist import sdist

TOP = Path(__file__).resolve().parent


def make(scratch: str, *arguments: str) -> Path:
    """Runs make and returns where: in the source tree if that is configured, or else in scratch."""
    if not (TOP / "configure").exists():
        subprocess.run([TOP / "autogen.sh"], check=True)
    is_configured = (TOP / "config.status").exists()
    directory = TOP if is_configured else Path(scratch)
    if not is_configured:
        subprocess.run([TOP / "configure", "--quiet"], cwd=directory, check=True,
                       env={"CFLAGS": "-O2", "CXXFLAGS": "-O2", **os.environ})
    jobs = f"-j{len(os.sched_getaffinity(0))}"
    subprocess.run(["make", jobs, *arguments], cwd=directory, check=True)
    return directory


class MakeExtension(build_ext):  # type: ignore[misc]
    def build_extension(self, extension: Extension) -> None:
        target = Path(self.get_ext_fullpath(extension.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        headers = f"PYTHON_CPPFLAGS=-isystem '{sysconfig.get_path('include')}'"
        with tempfile.TemporaryDirectory() as scratch:
            directory = make(scratch, "python/_core.la", headers)
            shutil.copy(directory / "python/.libs/_core.so", target)


class MakeSdist(sdist):  # type: ignore[misc]
    def make_release_tree(self, base_dir: str, files: list[str]) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            make(scratch, "distdir", f"distdir={scratch}/release")
            shutil.copytree(f"{scratch}/release", base_dir, dirs_exist_ok=True)
        super().make_release_tree(base_dir, files)


setup(
    version=re.findall(r"AC_INIT\(.*?, \[(.*?)\]", (TOP / "configure.ac").read_text())[0],
    ext_modules=[Extension("pgmbatch._core", sources=[], py_limited_api=True)],
    cmdclass={"build_ext": MakeExtension, "sdist": MakeSdist},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
