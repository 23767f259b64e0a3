"""Gives a Python project a private virtualenv, unless the host's Python has all that it needs.

fetch [TOOL]  downloads wheels, and runs none of the checkout's code. The manifests are read here, as
              data. pip or uv gets only names and versions: a path, a URL or an sdist would be built.
              After the TOOL, `--program NAME` says that the command is that script, which has its own Python.
suffices      exits 0 if this Python has all that the project needs.
install       makes the virtualenv from them, and builds the project. It needs no network.
check         does nothing. Configs may still name it; the run itself now notices an installed copy.
backend       downloads only the project's build backend, for `uv run`.

It runs under the host's Python, from 3.8 on.
"""

from __future__ import annotations

import ast
import configparser
import glob
import importlib.metadata
import importlib.util
import json
import os
import pathlib
import re
import shutil
import site
import subprocess
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from types import ModuleType
from typing import Any, Dict, TypedDict

# A table of a manifest. The checkout wrote it, so its values may be anything.
Table = Dict[str, Any]

HOME = os.path.expanduser("~")
VENV = os.path.join(HOME, ".fornax-venv")
DOWNLOADS = os.path.join(HOME, ".fornax-downloads")
FETCHED = os.path.join(DOWNLOADS, "fetched.json")
# The variable that holds this text.
SCRIPT = "FORNAX_STEP_SCRIPT"
TEST_GROUPS = ("test", "tests", "testing")
NAMED = re.compile(
    r"(?P<name>[A-Za-z0-9][\w.-]*)\s*(\[(?P<extras>[\w\s,.-]*)\])?\s*"
    r"(\(?\s*[<>=!~][\w\s<>=!~.,*+-]*\)?)?\s*(;[\w\s<>=!~.,*+'\"()-]*)?",
    re.ASCII,
)
ARCHIVE = re.compile(r"\.(whl|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma)\b", re.IGNORECASE)


class Fetched(TypedDict):
    """What fetch leaves in FETCHED for install."""

    by_uv: bool
    any: bool
    buildable: bool


def library(*names: str) -> ModuleType | None:
    for name in names:
        try:
            return importlib.import_module(name)
        except ImportError:
            continue
    return None


def text_of(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        data = file.read()
    return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")


def toml_of(path: str) -> Table:
    if not os.path.isfile(path):
        return {}
    parser = library("tomllib", "tomli", "pip._vendor.tomli")
    if parser is None:
        sys.exit(f"reading {path} takes Python 3.11, or pip")
    table: Table = parser.loads(text_of(path))
    return table


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def is_named(line: object) -> bool:
    """Whether an installer can take the line for nothing but a name: not an option, a path or a URL."""
    if not isinstance(line, str) or not line.isprintable() or " -" in line:
        return False
    return NAMED.fullmatch(line) is not None and not ARCHIVE.search(line)


def test_groups(groups: Collection[str]) -> list[str]:
    return [name for name in TEST_GROUPS if name in groups] or [name for name in groups if name == "dev"]


def requirements_file(path: str, seen: set[str]) -> Iterator[str]:
    if os.path.realpath(path) in seen:
        return
    seen.add(os.path.realpath(path))
    for line in re.sub(r"\\\r?\n", " ", text_of(path)).splitlines():
        line = re.sub(r"(^|\s)(#|--hash).*", "", line).strip()
        included = re.fullmatch(r"(?:-r|--requirement)[\s=]*(.+)", line)
        if included:
            yield from requirements_file(os.path.join(os.path.dirname(path), included[1]), seen)
        elif line:
            yield line


def dependency_group(groups: Table, name: str, seen: set[str]) -> Iterator[object]:
    if name in seen:
        return
    for item in groups.get(name, []):
        if isinstance(item, dict):
            yield from dependency_group(groups, item.get("include-group", ""), seen | {name})
        else:
            yield item


def setup_keywords() -> Table:
    """The keywords of setup() that are literals. setup.py is parsed, never run."""
    keywords = {}
    for node in ast.walk(ast.parse(text_of("setup.py"))):
        if isinstance(node, ast.keyword) and node.arg in ("install_requires", "tests_require", "extras_require"):
            try:
                keywords[node.arg] = ast.literal_eval(node.value)
            except ValueError:
                print(f"left out, as only running setup.py would tell: {node.arg}")
    return keywords


def declared(pyproject: Table) -> list[str]:
    """Every line that the manifests give for running the tests."""
    project = pyproject.get("project", {})
    keywords = setup_keywords()
    settings = configparser.ConfigParser(interpolation=None, strict=False)
    settings.read_string(text_of("setup.cfg"))
    extras = {**keywords.get("extras_require", {}), **project.get("optional-dependencies", {})}
    if settings.has_section("options.extras_require"):
        extras.update((name, lines.splitlines()) for name, lines in settings.items("options.extras_require"))

    lines = [*project.get("dependencies", []), *keywords.get("install_requires", [])]
    lines += keywords.get("tests_require", [])
    lines += settings.get("options", "install_requires", fallback="").splitlines()
    for name in test_groups(extras):
        lines += extras[name]
    groups = pyproject.get("dependency-groups", {})
    for name in test_groups(groups):
        lines += dependency_group(groups, name, set())
    for_tests = glob.glob("*requirements*test*.txt") + glob.glob("test*requirements.txt")
    for_tests += glob.glob("requirements/test*.txt") + glob.glob("test*/requirements.txt")
    for path in ["requirements.txt", *sorted(for_tests or glob.glob("*requirements*dev*.txt"))]:
        lines += requirements_file(path, set())
    return without_itself(lines, canonical(project.get("name", "")), extras)


def without_itself(lines: list[object], own_name: str, extras: Table) -> list[str]:
    """A project may name its own extras. It must never be fetched in the checkout's place."""
    others = []
    unread = dict(extras)
    while lines:
        line = str(lines.pop(0)).strip()
        named = NAMED.fullmatch(line)
        if named and canonical(named["name"]) == own_name:
            for extra in (named["extras"] or "").split(","):
                lines += unread.pop(extra.strip(), [])
        elif is_named(line):
            others.append(line)
        elif line:
            print(f"left out, as it is not a name with versions: {line}")
    return list(dict.fromkeys(others))


def is_buildable(pyproject: Table) -> bool:
    return "build-system" in pyproject or os.path.isfile("setup.py")


def backend(pyproject: Table) -> list[str]:
    if not is_buildable(pyproject):
        return []
    lines = list(filter(is_named, pyproject.get("build-system", {}).get("requires", ["setuptools"])))
    # These two ask for more once they run.
    if any(line.startswith("setuptools") for line in lines):
        lines.append("wheel")
    if any(line.startswith("hatchling") for line in lines):
        lines.append("editables")
    return lines


def locked() -> list[str]:
    """The versions that a lockfile pins, where it has one for every platform."""
    versions: dict[str, set[str]] = {}
    for package in toml_of("uv.lock").get("package", []) + toml_of("poetry.lock").get("package", []):
        versions.setdefault(package.get("name"), set()).add(package.get("version"))
    pins = [f"{name}=={min(found)}" for name, found in versions.items() if len(found) == 1 and None not in found]
    return list(filter(is_named, pins))


def is_installed(line: str) -> bool:
    named = NAMED.fullmatch(line)
    if named is None:
        sys.exit(f"not a name with versions: {line}")
    requirements = library("packaging.requirements", "pip._vendor.packaging.requirements")
    wanted = requirements and requirements.Requirement(line)
    if wanted and wanted.marker and not wanted.marker.evaluate({"extra": ""}):
        return True
    try:
        version = importlib.metadata.version(named["name"])
    except importlib.metadata.PackageNotFoundError:
        return False
    return not wanted or wanted.specifier.contains(version, prereleases=True)


def is_under_src() -> bool:
    """Whether the tests find the project only once it is installed."""
    settings = text_of("pyproject.toml")
    is_package = "build-system" in settings or os.path.isfile("setup.py")
    return is_package and os.path.isdir("src") and "pythonpath" not in settings


def is_importable(pyproject: Table) -> bool:
    """Whether the tests can import the project as it is."""
    name = pyproject.get("project", {}).get("name", "")
    return not is_under_src() or (is_named(name) and is_editable_from_here(name))


def is_editable_from_here(name: str) -> bool:
    """Any other install of the project is other code than the checkout's."""
    try:
        origin = json.loads(importlib.metadata.distribution(name).read_text("direct_url.json") or "{}")
    except importlib.metadata.PackageNotFoundError:
        return False
    is_editable = bool(origin.get("dir_info", {}).get("editable"))
    return is_editable and origin.get("url") == pathlib.Path.cwd().as_uri()


def run(*words: str) -> None:
    status = subprocess.run(words, cwd=HOME, check=False).returncode
    if status != 0:
        sys.exit(status)


def pip(*words: str) -> None:
    run(sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-input", *words)


def uv(*words: str) -> None:
    os.environ.setdefault("UV_HTTP_RETRIES", "1")
    if "PIP_INDEX_URL" in os.environ:
        os.environ.setdefault("UV_DEFAULT_INDEX", os.environ["PIP_INDEX_URL"])
    os.environ.setdefault("UV_SYSTEM_CERTS", "1")
    os.environ.setdefault("UV_NATIVE_TLS", "1")  # its older name
    run("uv", "--no-config", "--no-python-downloads", *words)


def listed(name: str, lines: Iterable[str]) -> str:
    os.makedirs(DOWNLOADS, exist_ok=True)
    path = os.path.join(DOWNLOADS, name + ".txt")
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(line + "\n" for line in lines)
    return path


def download(by_uv: bool, name: str, lines: Sequence[str], pins: Sequence[str] = ()) -> None:
    if not lines:
        return
    words = ["--quiet", "--only-binary", ":all:", "-r", listed(name, lines), "-c", listed(name + "-pins", pins)]
    if by_uv:
        uv("pip", "install", "--python", sys.executable, "--target", os.path.join(DOWNLOADS, name), *words)
    else:
        pip("download", "--retries", "1", "--dest", DOWNLOADS, *words)


def interpreter_of(program: str) -> str | None:
    """The Python that a script on PATH names in its first line, unless the checkout could have put it there."""
    script = shutil.which(program)
    if script is None or not os.path.isfile(script):
        return None
    with open(script, "rb") as file:
        named = re.match(rb"#! *(/\S*/(python|pypy)[\d.]*)\s", file.readline(4096))
    if named is None:
        return None
    interpreter = os.fsdecode(named[1])
    here = pathlib.Path.cwd()
    checkouts = {here, *(above for above in here.parents if (above / ".git").exists())}
    for path in map(pathlib.Path, [script, interpreter]):
        if checkouts & {*path.parents, *path.parent.resolve().parents, *path.resolve().parents}:
            return None
    return interpreter if os.access(interpreter, os.X_OK) else None


def has_everything(pyproject: Table, lines: Iterable[str]) -> bool:
    return all(map(is_installed, lines)) and is_importable(pyproject)


def suffices() -> None:
    pyproject = toml_of("pyproject.toml")
    sys.exit(0 if has_everything(pyproject, declared(pyproject)) else 1)


def host_suffices(pyproject: Table, lines: Iterable[str], tools: Iterable[str], program: str | None) -> bool:
    """It asks the Python that will run the tests. Debian's pytest does not run under pyenv's python3."""
    interpreter = program and interpreter_of(program)
    if interpreter and interpreter != sys.executable:
        words = [interpreter, "-I", "-c", os.environ[SCRIPT], "suffices"]
        return subprocess.run(words, stdout=subprocess.DEVNULL, check=False).returncode == 0
    has_tools = all(shutil.which(tool) or is_installed(tool) for tool in tools)
    return has_tools and has_everything(pyproject, lines)


def fetch(*words: str) -> None:
    tools, program = (words[:-2], words[-1]) if "--program" in words else (words, None)
    pyproject = toml_of("pyproject.toml")
    lines = declared(pyproject)
    if host_suffices(pyproject, lines, tools, program):
        print("the host's Python has all that the project needs")
        return
    by_uv = bool(shutil.which("uv")) and (os.path.isfile("uv.lock") or not importlib.util.find_spec("pip"))
    download(by_uv, "tests", [*lines, *tools], locked())
    download(by_uv, "backend", backend(pyproject))
    os.makedirs(DOWNLOADS, exist_ok=True)
    with open(FETCHED, "w", encoding="utf-8") as file:
        json.dump(Fetched(by_uv=by_uv, any=bool(lines or tools), buildable=is_buildable(pyproject)), file)


def install() -> None:
    if not os.path.isfile(FETCHED):
        return
    fetched: Fetched = json.loads(text_of(FETCHED))
    run(sys.executable, "-I", "-m", "venv", "--without-pip", VENV)
    python = os.path.join(VENV, "bin", "python")

    def add(*words: str) -> None:
        if fetched["by_uv"]:
            uv("pip", "install", "--quiet", "--offline", "--python", python, *words)
        else:
            pip("--python", python, "install", "--quiet", "--no-index", "--find-links", DOWNLOADS, *words)

    if fetched["any"]:
        add("-r", os.path.join(DOWNLOADS, "tests.txt"), "-c", os.path.join(DOWNLOADS, "tests-pins.txt"))
    if fetched["buildable"]:
        add("--no-deps", "--editable", os.getcwd())


def fetch_backend() -> None:
    download(True, "backend", backend(toml_of("pyproject.toml")))


def main(command: str, *arguments: str) -> None:
    # -I keeps the checkout off the path, and the user's own packages with it. They are only looked at.
    if sys.prefix == sys.base_prefix:
        sys.path.append(site.getusersitepackages())
    commands: dict[str, Callable[..., None]] = {
        "fetch": fetch,
        "install": install,
        "suffices": suffices,
        "check": lambda: None,
        "backend": fetch_backend,
    }
    commands[command](*arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
