"""Builds the C library with its own makefile, and links it into the Python extension.

WARPFOLD_CONFIGURE holds further options for configure. WARPFOLD_BUILD names a folder
that is already configured, to use instead of a new one.
"""

import importlib.util
import os
import re
import shlex
import subprocess
from pathlib import Path

import numpy
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.sdist import sdist

ROOT = Path(__file__).resolve().parent
OPTIONS = ["--without-mpi", "--without-fortran", "--disable-static"]
# Installers may unpack an sdist with new times, which must not call for the Autotools.
WITHOUT_AUTOTOOLS = ["ACLOCAL=:", "AUTOCONF=:", "AUTOHEADER=:", "AUTOMAKE=:"]


def find(pattern: str, file: Path) -> str:
    return str(re.findall(pattern, file.read_text(), re.MULTILINE)[0])


def generate_configure() -> None:
    subprocess.run(["autoreconf", "--install"], cwd=ROOT, check=True)


def configure(folder: Path) -> None:
    if not (ROOT / "configure").exists():
        generate_configure()
    folder.mkdir(parents=True, exist_ok=True)
    options = shlex.split(os.environ.get("WARPFOLD_CONFIGURE", ""))
    subprocess.run(
        [str(ROOT / "configure"), *OPTIONS, *options], cwd=folder, check=True
    )


def make(folder: Path, target: str) -> None:
    environment = {"MAKEFLAGS": f"-j{len(os.sched_getaffinity(0))}", **os.environ}
    tools = WITHOUT_AUTOTOOLS if (ROOT / "PKG-INFO").exists() else []
    subprocess.run(["make", *tools, target], cwd=folder, env=environment, check=True)


def dlpack_headers() -> str:
    package = importlib.util.find_spec("tvm_ffi")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("the build needs apache-tvm-ffi, for dlpack.h")
    return str(Path(package.origin).parent / "include")


class BuildWithLibrary(build_ext):
    def build_extension(self, ext: Extension) -> None:
        given = os.environ.get("WARPFOLD_BUILD")
        folder = Path(given or Path(self.build_temp, "library")).resolve()
        if not given:
            configure(folder)
        make(folder, "bindings/python/libbundled.la")
        needs = find(r"^Libs.private:(.*)", folder / "packaging/warpfold.pc")
        ext.include_dirs += [numpy.get_include(), dlpack_headers()]
        ext.extra_objects = [str(folder / "bindings/python/.libs/libbundled.a")]
        ext.extra_link_args = [*shlex.split(needs), "-Wl,--exclude-libs,ALL,-S"]
        self.force = True  # or an extension from another configuration might be kept
        super().build_extension(ext)


class SdistWithConfigure(sdist):
    def run(self) -> None:
        generate_configure()
        super().run()


setup(
    version=find(r"^AC_INIT\(\[Warpfold\], \[(.*?)\]", ROOT / "configure.ac"),
    ext_modules=[
        Extension(
            "warpfold._native",
            ["bindings/python/warpfold/_native.pyx"],
            include_dirs=[".", "include", "bindings/python"],
            define_macros=[("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION")],
            extra_compile_args=["-O2", "-g0"],
        )
    ],
    cmdclass={"build_ext": BuildWithLibrary, "sdist": SdistWithConfigure},
    options={"build_ext": {"cython_c_in_temp": True}},
)
