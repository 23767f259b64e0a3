"""A pytest plugin that copies each result to the journal, which results/journal.go describes.

It keeps to the syntax of Python 2, so its types are comments.
"""
import os
import sys
from hashlib import sha256
from json import dumps, load
from os import write
from time import time

import pytest
from _pytest.junitxml import bin_xml_escape, mangle_test_address

HERE = os.path.dirname(os.path.abspath(__file__))
INSIDE = "FORNAX_TEST_RUNNER"
KEPT = 32768
# The flag that makes pytest name its tests in its output, for when this plugin is out of its reach.
FALLBACK_FLAG = "-rpfEsx"
# The classes of pytest 9 and of the plugin pytest-subtests.
SUBTEST_REPORTS = ("SubtestReport", "SubTestReport")
# Taken before pytest begins to capture.
STDOUT = os.dup(1)


def clip(text):
    # type: (str) -> str
    return text if len(text) <= 2 * KEPT else text[:KEPT] + "\n" + text[-KEPT:]


def mark(word):
    # type: (bytes) -> None
    if sys.__stdout__ is not None:
        sys.__stdout__.flush()
    write(STDOUT, b"# fornax-acquire-exec: " + word + b"\n")


def is_chosen(nodeid, chosen):
    # type: (str, set[str]) -> bool
    """A function that is chosen stands for all its rows."""
    return nodeid in chosen or nodeid.split("[")[0] in chosen


def why_skipped(report):
    # type: (pytest.CollectReport | pytest.TestReport) -> str
    if hasattr(report, "wasxfail"):
        return "expected failure"
    if not isinstance(report.longrepr, (tuple, list)):
        return ""
    said = report.longrepr[2]
    return "" if said == "Skipped" else clip(said.replace("Skipped: ", "", 1))


def read_settings():
    # type: () -> tuple[set[str], str]
    """The tests to run, if not all, and the seed of their order, if any."""
    try:
        with open(os.path.join(HERE, "settings.json")) as file:
            settings = load(file)
            return set(settings["only"].get("pytest", [])), settings.get("seed", "")
    except IOError:
        return set(), ""


def place_in_order(nodeid, seed):
    # type: (str, str) -> list[bytes]
    """It depends on no other test. Those of a file or a class stay together, so their fixtures are made once."""
    parts = nodeid.split("::")
    return [sha256(dumps([seed, parts[: end + 1]]).encode()).digest() for end in range(len(parts))]


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config, args):
    # type: (pytest.Config, list[str]) -> None
    if FALLBACK_FLAG in args:
        args.remove(FALLBACK_FLAG)
    # A runner that a test starts is that test's business.
    outer_runners = (INSIDE, "CARGO_MANIFEST_DIR", "CTEST_INTERACTIVE_DEBUG_MODE", "MESON_TEST_ITERATION")
    if any(os.environ.get(name) for name in outer_runners):
        return
    options = early_config.known_args_namespace
    if not (options.version or options.help or options.collectonly):
        early_config.pluginmanager.register(Session(early_config))


class Session(object):
    """One pytest session, from its beginning to its end."""

    def __init__(self, config):
        # type: (pytest.Config) -> None
        self.config = config
        self.id = "%d-%r" % (os.getpid(), time())
        self.journal = os.open(os.path.join(HERE, "journal"), os.O_WRONLY | os.O_APPEND)
        # The statuses are those of the tests that are running.
        self.statuses = {}  # type: dict[str, str]
        self.seconds = {}  # type: dict[str, float]
        self.reasons = {}  # type: dict[str, str]
        # Of each running test that has subtests, whether one of them was not skipped.
        self.subtest_ran = {}  # type: dict[str, bool]
        self.retried = set()  # type: set[str]
        self.finished = 0
        os.environ[INSIDE] = "pytest"
        self.note("begin", runner="pytest")
        mark(b"begin")
        config.add_cleanup(self.leave)

    def leave(self):
        # type: () -> None
        os.environ.pop(INSIDE, None)
        mark(b"end")

    def note(self, event, **fields):
        # type: (str, **object) -> None
        write(self.journal, (dumps(dict(fields, session=self.id, event=event)) + "\n").encode())

    def root(self):
        # type: () -> str
        return str(self.config.rootdir)  # type: ignore[attr-defined]  # older pytests have no rootpath

    def identify(self, nodeid):
        # type: (str) -> dict[str, str]
        """The name is the one that pytest's JUnit report gives."""
        return {
            "suite": os.path.join(self.root(), nodeid.split("::")[0]),
            "name": str(bin_xml_escape(".".join(mangle_test_address(nodeid)))),
            "selector": self.config.cwd_relative_nodeid(nodeid),
        }

    def explain(self, report):
        # type: (pytest.CollectReport | pytest.TestReport) -> dict[str, str]
        fields = dict(self.identify(report.nodeid), status="failed", text=clip(report.longreprtext))
        crash = getattr(report.longrepr, "reprcrash", None)
        errors = [line[1:] for line in report.longreprtext.splitlines() if line.startswith("E ")]
        fields["message"] = clip(crash.message if crash else "".join(errors[-1:]))
        if crash and "site-packages" not in crash.path and crash.path.startswith(self.root()):
            fields["place"] = "%s:%d" % (crash.path, crash.lineno)
        return fields

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        # type: (list[pytest.Item]) -> None
        chosen, seed = read_settings()
        if seed:
            items.sort(key=lambda item: place_in_order(item.nodeid, seed))
        if chosen:
            items[:] = [item for item in items if is_chosen(self.config.cwd_relative_nodeid(item.nodeid), chosen)]

    def pytest_collectreport(self, report):
        # type: (pytest.CollectReport) -> None
        if report.failed:
            self.note("broken", **self.explain(report))
        elif report.skipped:
            self.note("result", status="skipped", message=why_skipped(report), **self.identify(report.nodeid))

    def pytest_runtest_logstart(self, nodeid):
        # type: (str) -> None
        self.statuses[nodeid] = "skipped"
        self.note("start", **self.identify(nodeid))

    def pytest_runtest_logreport(self, report):
        # type: (pytest.TestReport) -> None
        nodeid = report.nodeid
        status = self.statuses.get(nodeid)
        seconds = getattr(report, "duration", 0)
        again = nodeid in self.retried
        will_retry = str(report.outcome) == "rerun"  # an outcome that pytest-rerunfailures adds
        if will_retry or (report.failed and status != "failed"):
            self.note("result", again=again, seconds=seconds, **self.explain(report))
            self.statuses[nodeid] = "failed"
        if report.skipped:
            self.reasons[nodeid] = why_skipped(report)
        if will_retry:
            self.retried.add(nodeid)
        elif type(report).__name__ in SUBTEST_REPORTS:
            self.subtest_ran[nodeid] = self.subtest_ran.get(nodeid, False) or not report.skipped
        elif report.when == "call" and status != "failed":
            self.statuses[nodeid] = report.outcome
            self.seconds[nodeid] = seconds
        elif report.when == "teardown":
            self.finish(nodeid, again)

    def finish(self, nodeid, again):
        # type: (str, bool) -> None
        self.finished += 1
        status = self.statuses.pop(nodeid, "skipped")
        seconds = self.seconds.pop(nodeid, None)
        reason = self.reasons.pop(nodeid, "")
        if not self.subtest_ran.pop(nodeid, True) and status == "passed":
            status = "skipped"
        if status != "failed":
            self.note("result", again=again, status=status, seconds=seconds, message=reason, **self.identify(nodeid))

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session):
        # type: (pytest.Session) -> None
        if self.finished >= session.testscollected and not self.statuses:
            self.note("end")
