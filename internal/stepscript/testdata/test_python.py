"""Unit tests of python.py. They download nothing: the commands that it would run are collected instead."""

from __future__ import annotations

import contextlib
import io
import json
import os
import pathlib
import subprocess
import sys
import tempfile
import unittest
from unittest import mock

import python

ABSENT = "fornax-test-absent"
BUILDABLE = "[build-system]\nrequires = ['flit_core']\n[project]\nname = 'fornax-test-own'\n"


class InACheckout(unittest.TestCase):
    """Gives each test an empty checkout as its working directory, a home, and a directory of installed packages."""

    def setUp(self) -> None:
        self.undo = contextlib.ExitStack()
        self.addCleanup(self.undo.close)
        top = pathlib.Path(self.undo.enter_context(tempfile.TemporaryDirectory())).resolve()
        self.checkout = top / "checkout"
        self.checkout.mkdir()
        self.undo.callback(os.chdir, os.getcwd())
        os.chdir(self.checkout)

        self.downloads = top / "downloads"
        self.packages = top / "packages"
        self.commands: list[tuple[str, ...]] = []
        self.programs: set[str] = set()
        self.replace("python.DOWNLOADS", str(self.downloads))
        self.replace("python.FETCHED", str(self.downloads / "fetched.json"))
        self.replace("python.VENV", str(top / "venv"))
        self.replace("python.run", lambda *words: self.commands.append(words))
        self.replace("shutil.which", lambda name: name if name in self.programs else None)
        self.replace("sys.path", [str(self.packages), *sys.path])
        self.undo.enter_context(mock.patch.dict(os.environ))
        self.output = self.undo.enter_context(contextlib.redirect_stdout(io.StringIO()))

    def replace(self, name: str, value: object) -> None:
        self.undo.enter_context(mock.patch(name, value))

    def write(self, path: str | pathlib.Path, text: str, encoding: str = "utf-8") -> None:
        file = self.checkout / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode(encoding))

    def install_on_host(self, name: str, version: str, editable_from: pathlib.Path | None = None) -> None:
        info = self.packages / f"{name.replace('-', '_')}-{version}.dist-info"
        self.write(info / "METADATA", f"Name: {name}\nVersion: {version}\n")
        if editable_from:
            origin = {"url": editable_from.as_uri(), "dir_info": {"editable": True}}
            self.write(info / "direct_url.json", json.dumps(origin))

    def declared(self) -> list[str]:
        return python.declared(python.toml_of("pyproject.toml"))


class Names(unittest.TestCase):
    def test_names_with_versions_are_passed_on(self) -> None:
        for line in ["a", "A.b_c-d", "a>=1,<2", "a[x, y]~=1.0", "a (==1.*)", "a==1; python_version < '3.9'"]:
            with self.subTest(line):
                self.assertTrue(python.is_named(line))

    def test_what_an_installer_would_build_or_obey_is_not(self) -> None:
        paths = [".", "./a", "/a", "a/b", "a.zip", "a-1.tar.gz", "A.WHL", "a==1.tgz"]
        urls = ["a @ https://example.invalid/a", "git+https://example.invalid/a", "file:a"]
        options = ["-e .", "--no-binary=a", "a==1 --pre", "a==1\n--pre", "a\n==1"]
        for line in [*paths, *urls, *options, "", "\u0430", None, 1, ["a"]]:
            with self.subTest(line):
                self.assertFalse(python.is_named(line))


class Manifests(InACheckout):
    def test_requirements_lose_comments_hashes_and_repeats(self) -> None:
        self.write("requirements.txt", "# pinned\na==1 \\\r\n  --hash=sha256:00\n\nb  # why\nb\n")
        self.assertEqual(self.declared(), ["a==1", "b"])

    def test_requirements_as_editors_save_them(self) -> None:
        for encoding in ["utf-8", "utf-8-sig", "utf-16"]:
            with self.subTest(encoding):
                self.write("requirements.txt", "a\r\nb\r\n", encoding)
                self.assertEqual(self.declared(), ["a", "b"])

    def test_includes_are_relative_to_their_file_and_may_form_a_cycle(self) -> None:
        self.write("requirements.txt", "a\n-r more/one.txt\n")
        self.write("more/one.txt", "b\n--requirement=two.txt\n")
        self.write("more/two.txt", "c\n-r ../requirements.txt\n")
        self.assertEqual(self.declared(), ["a", "b", "c"])

    def test_what_is_left_out_is_named(self) -> None:
        self.write("requirements.txt", "-e .\na\n")
        self.assertEqual(self.declared(), ["a"])
        self.assertIn("not a name with versions: -e .", self.output.getvalue())

    def test_dev_requirements_count_only_without_those_for_tests(self) -> None:
        self.write("requirements-dev.txt", "dev")
        self.assertEqual(self.declared(), ["dev"])
        self.write("tests/requirements.txt", "test")
        self.assertEqual(self.declared(), ["test"])

    def test_the_dev_extra_counts_only_without_one_for_tests(self) -> None:
        extras = "[project.optional-dependencies]\ndocs = ['a']\ndev = ['b']\n"
        self.write("pyproject.toml", extras)
        self.assertEqual(self.declared(), ["b"])
        self.write("pyproject.toml", extras + "testing = ['c']")
        self.assertEqual(self.declared(), ["c"])

    def test_groups_may_include_each_other(self) -> None:
        self.write(
            "pyproject.toml",
            "[dependency-groups]\ntest = ['a', {include-group = 'b'}, {}]\nb = ['b', {include-group = 'test'}]",
        )
        self.assertEqual(self.declared(), ["a", "b"])

    def test_the_project_is_never_fetched_but_its_extras_are(self) -> None:
        self.write(
            "pyproject.toml",
            "[project]\nname = 'My_Own'\n[project.optional-dependencies]\n"
            "test = ['my-own[fast]']\nfast = ['a', 'my.own[test, fast]']",
        )
        self.assertEqual(self.declared(), ["a"])

    def test_setup_py_is_read_and_never_run(self) -> None:
        self.write("setup.py", "open('ran', 'w')\nsetup(install_requires=['a'], tests_require=compute())")
        self.assertEqual(self.declared(), ["a"])
        self.assertFalse(os.path.exists("ran"))
        self.assertIn("would tell: tests_require", self.output.getvalue())

    def test_setup_cfg(self) -> None:
        self.write("setup.cfg", "[options]\ninstall_requires =\n a\n b>1\n[options.extras_require]\ntest = c\nx = d")
        self.assertEqual(self.declared(), ["a", "b>1", "c"])

    def test_backends(self) -> None:
        self.assertEqual(python.backend({}), [])
        pyproject = {"build-system": {"requires": ["hatchling", "./own"]}}
        self.assertEqual(python.backend(pyproject), ["hatchling", "editables"])
        self.write("setup.py", "")
        self.assertEqual(python.backend({}), ["setuptools", "wheel"])

    def test_a_lockfile_pins_only_names_with_one_version(self) -> None:
        packages = [("a", "1"), ("twice", "1"), ("twice", "2"), ("./path", "1")]
        tables = [f"[[package]]\nname = '{name}'\nversion = '{version}'\n" for name, version in packages]
        self.write("uv.lock", "".join(tables) + "[[package]]\nname = 'unversioned'")
        self.assertEqual(python.locked(), ["a==1"])


class TheHostsPython(InACheckout):
    def test_versions_and_markers_decide_what_is_installed(self) -> None:
        self.install_on_host("fornax-test-present", "2.0rc1")
        self.assertTrue(python.is_installed("fornax-test-present>=1"))
        self.assertFalse(python.is_installed("fornax-test-present<1"))
        self.assertFalse(python.is_installed(ABSENT))
        self.assertTrue(python.is_installed(f"{ABSENT}; python_version < '3'"))

    def test_a_tool_must_be_a_name(self) -> None:
        with self.assertRaisesRegex(SystemExit, "not a name with versions: ./tool"):
            python.fetch("./tool")

    def test_a_project_under_src_is_importable_only_if_editable_from_here(self) -> None:
        self.write("pyproject.toml", BUILDABLE)
        pyproject = python.toml_of("pyproject.toml")
        self.assertTrue(python.is_importable(pyproject))
        self.write("src/own.py", "")
        self.assertFalse(python.is_importable(pyproject))
        for origin in [None, self.checkout.parent, self.checkout]:
            with self.subTest(origin):
                self.install_on_host("fornax-test-own", "1", editable_from=origin)
                self.assertEqual(python.is_importable(pyproject), origin == self.checkout)

    def test_a_scripts_interpreter_is_believed_only_outside_the_checkout(self) -> None:
        tool = self.checkout.parent / "tool"
        self.programs.add(str(tool))
        inside = self.checkout / "venv/bin/python"
        outside = self.checkout.parent / "venv/bin/python3.11"
        for interpreter in [inside, outside]:
            interpreter.parent.mkdir(parents=True)
            interpreter.symlink_to(sys.executable)
        for line, want in [(f"#!{outside} -s", str(outside)), (f"#!{inside}", None), ("#!/usr/bin/env bash", None)]:
            with self.subTest(line):
                self.write(tool, line + "\n")
                self.assertEqual(python.interpreter_of(str(tool)), want)


class Steps(InACheckout):
    def test_nothing_runs_when_the_host_has_everything(self) -> None:
        self.install_on_host("fornax-test-present", "1")
        self.write("requirements.txt", "fornax-test-present")
        self.programs.add("tool")
        python.fetch("tool")
        python.install()
        self.assertEqual(self.commands, [])

    def test_fetch_asks_only_for_wheels_of_names(self) -> None:
        self.write("pyproject.toml", BUILDABLE)
        self.write("requirements.txt", f"{ABSENT}\n./vendored\n--index-url https://example.invalid")
        python.fetch("pytest")
        self.assertEqual((self.downloads / "tests.txt").read_text(), f"{ABSENT}\npytest\n")
        self.assertEqual((self.downloads / "backend.txt").read_text(), "flit_core\n")
        self.assertEqual(len(self.commands), 2)
        for command in self.commands:
            self.assertIn("--only-binary :all:", " ".join(command))
            self.assertNotIn(str(self.checkout), " ".join(command))

    def test_pip_installs_without_an_index(self) -> None:
        self.assert_installs_offline(flag="--no-index")

    def test_uv_installs_offline_what_its_lockfile_pins(self) -> None:
        self.programs.add("uv")
        self.write("uv.lock", f"[[package]]\nname = '{ABSENT}'\nversion = '3'")
        self.assert_installs_offline(flag="--offline")
        self.assertEqual(self.commands[0][:2], ("uv", "--no-config"))
        self.assertEqual((self.downloads / "tests-pins.txt").read_text(), f"{ABSENT}==3\n")

    def assert_installs_offline(self, flag: str) -> None:
        self.write("pyproject.toml", BUILDABLE + f"dependencies = ['{ABSENT}']")
        python.fetch()
        fetches = len(self.commands)
        python.install()
        venv, dependencies, project = self.commands[fetches:]
        self.assertEqual(venv[-1], python.VENV)
        self.assertIn(flag, dependencies)
        self.assertIn(flag, project)
        self.assertEqual(project[-3:], ("--no-deps", "--editable", str(self.checkout)))


class AsAStepStartsIt(InACheckout):
    def test_its_text_runs_from_a_variable(self) -> None:
        script = pathlib.Path(python.__file__).read_text(encoding="utf-8")
        argv = [sys.executable, "-I", "-c", "import os; exec(os.environ['SCRIPT'])", "fetch"]
        output = subprocess.check_output(argv, env={"SCRIPT": script, "HOME": str(self.checkout.parent)}, text=True)
        self.assertEqual(output, "the host's Python has all that the project needs\n")
