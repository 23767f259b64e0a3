"""Loaded first by every Python process. It makes `python -m unittest` name its tests.

Python 2 loads it too, so its types are comments.
"""
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
INSIDE = "FORNAX_TEST_RUNNER"


def started_by_a_test():
    # type: () -> bool
    """A runner that a test starts is that test's business."""
    outer_runners = (INSIDE, "CARGO_MANIFEST_DIR", "CTEST_INTERACTIVE_DEBUG_MODE", "MESON_TEST_ITERATION")
    return any(os.environ.get(name) for name in outer_runners)


def chosen_tests():
    # type: () -> list[str]
    import json

    try:
        with open(os.path.join(HERE, "settings.json")) as settings:
            return list(json.load(settings)["only"].get("unittest", []))
    except IOError:
        return []


def make_unittest_verbose():
    # type: () -> None
    words = getattr(sys, "orig_argv", [])
    if sys.argv[:1] != ["-m"] or len(words) < len(sys.argv) or words[-len(sys.argv)] != "unittest":
        return
    if started_by_a_test() or "--" in sys.argv:
        return
    os.environ[INSIDE] = "unittest"
    sys.argv.extend(["-v"] + chosen_tests())
    os.write(2, b"# fornax-acquire-exec: unittest\n")


def load_the_hidden_sitecustomize():
    # type: () -> None
    """This file stands in front of the one that the installation may have."""
    from importlib import machinery, util

    elsewhere = [entry for entry in sys.path if os.path.abspath(entry) != HERE]
    spec = machinery.PathFinder.find_spec("sitecustomize", elsewhere)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(util.module_from_spec(spec))


if sys.version_info >= (3, 5):
    import fornax_sources

    fornax_sources.watch(started_by_a_test())
    make_unittest_verbose()
    load_the_hidden_sitecustomize()
