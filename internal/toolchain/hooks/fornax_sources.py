"""Sees to it that Python runs the checkout's source, and tells the journal if an installed copy ran instead.

sitecustomize.py imports it, from Python 3.5 on, so its types are comments.
"""
import atexit
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
# Where a project keeps its packages.
LAYOUTS = ("", "src", "lib", "python")
# How far below the checkout's top a project is looked for.
PROJECT_DEPTH = 2
# A build writes this module, so an install never has the checkout's.
GENERATED = "_version.py"


def is_installed(path):
    # type: (str) -> bool
    return "/site-packages/" in path or "/dist-packages/" in path


def keep_libraries_compiled():
    # type: () -> None
    """PYTHONPYCACHEPREFIX hides every __pycache__, and only the checkout's are in doubt."""
    prefix = getattr(sys, "pycache_prefix", None)
    loaders = sys.modules.get("_frozen_importlib_external")
    under_prefix = getattr(loaders, "cache_from_source", None)
    if not prefix or not prefix.startswith(HERE) or under_prefix is None:
        return

    def cache_from_source(path, *args, **keywords):
        # type: (str, *object, **object) -> str
        cache = str(under_prefix(path, *args, **keywords))
        source = os.fspath(path)
        if is_installed(source) or source.startswith(STANDARD_LIBRARY):
            return os.path.join(os.path.dirname(source), "__pycache__", os.path.basename(cache))
        return cache

    vars(loaders)["cache_from_source"] = cache_from_source


def names_in(directory):
    # type: (str) -> list[str]
    try:
        return os.listdir(directory)
    except OSError:
        return []


def content(path):
    # type: (str) -> bytes | None
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return None


def top_of(start):
    # type: (str) -> str
    directory = start
    while not os.path.lexists(os.path.join(directory, ".git")):
        if directory == os.path.dirname(directory):
            return start
        directory = os.path.dirname(directory)
    return directory


def projects_below(directory, depth):
    # type: (str, int) -> list[str]
    names = names_in(directory)
    found = [directory] if any(name in names for name in MANIFESTS) else []
    for name in names if depth > 0 else []:
        if not name.startswith(".") and name != "node_modules":
            found += projects_below(os.path.join(directory, name), depth - 1)
    return found


def source_roots(start):
    # type: (str) -> dict[str, list[str]]
    """The checkout's directories that may hold a top-level module, by the names in them."""
    top = top_of(start)
    roots = {}  # type: dict[str, list[str]]
    for project in sorted({start, top, *projects_below(top, PROJECT_DEPTH)}):
        for layout in LAYOUTS:
            root = os.path.join(project, layout)
            for name in names_in(root):
                roots.setdefault(name, []).append(root)
    return roots


def installed_modules():
    # type: () -> dict[str, str]
    """The files that were imported from an install, by their paths within it."""
    files = {}
    for module in list(sys.modules.values()):
        try:
            path = object.__getattribute__(module, "__dict__").get("__file__")  # a lazy module stays unloaded
        except AttributeError:
            continue
        if isinstance(path, str) and path.endswith(".py") and is_installed(path):
            files[path.rpartition("-packages/")[2]] = path
    return files


def replaced_source(name, installed, roots):
    # type: (str, dict[str, str], list[str]) -> str | None
    """The checkout's file in whose place an installed module ran with other code. It may have been deleted."""
    sources = [os.path.join(root, name) for root in roots]
    present = [source for source in sources if os.path.isfile(source)]
    if present:
        return None if content(installed[name]) in map(content, present) else present[0]
    package = os.path.dirname(name)
    if os.path.basename(name) == "__init__.py":
        package = os.path.dirname(package)
    marker = os.path.join(package, "__init__.py")
    for root in roots:
        if marker in installed and os.path.isfile(os.path.join(root, marker)):
            return os.path.join(root, name)
    return None


def was_built_in_this_run(path):
    # type: (str) -> bool
    """tox, for one, installs the checkout before it runs the tests."""
    return os.path.exists(path) and os.path.getmtime(path) >= os.path.getmtime(__file__)


def report_installed_copy(start, started_by_a_test):
    # type: (str, bool) -> None
    """Other programs, such as pip, may well use a release of the project that is being tested."""
    if not started_by_a_test and "_pytest" not in sys.modules and "unittest" not in sys.modules:
        return
    installed = installed_modules()
    roots = source_roots(start) if installed else {}
    for name, path in sorted(installed.items()):
        source = replaced_source(name, installed, roots.get(name.split("/")[0], []))
        if source and os.path.basename(name) != GENERATED and not was_built_in_this_run(path):
            import json

            with open(os.path.join(HERE, "journal"), "a") as journal:
                journal.write(json.dumps({"event": "copy", "place": source, "text": path}) + "\n")
            return


def watch(started_by_a_test):
    # type: (bool) -> None
    keep_libraries_compiled()
    try:
        # A test may start Python in a directory of its own, so the first process says where the checkout is.
        start = os.environ.setdefault("FORNAX_PYTHON_START", os.getcwd())
    except OSError:
        return
    atexit.register(report_installed_copy, start, started_by_a_test)
