"""Installed outside the checkout, the package builds the book."""

import json
import os
import subprocess
import sys
import sysconfig

import pytest

from whitebook.common import RESOURCES

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_package_builds_the_book(route, tmp_path, tiny_settings):
    def run(*command):
        environment = os.environ | {"JUPYTER_PREFER_ENV_PATH": "1"}
        return subprocess.check_output(command, cwd=tmp_path, text=True, env=environment).strip()

    target = f"git+{RESOURCES.as_uri()}"
    if route == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, RESOURCES)
        (target,) = tmp_path.glob("*.whl")

    run(sys.executable, "-m", "venv", "--without-pip", "env")
    python = tmp_path / "env" / "bin" / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", target)
    # The dependencies are borrowed from this environment; the checkout is not.
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert run(python, "-c", "import whitebook; print(whitebook.__file__)").startswith(
        str(packages)
    )

    assert "scores" in run(python, "-c", "import whitebook; print(whitebook.open_results().names)")

    (tmp_path / "test.yml").write_text(json.dumps(tiny_settings))
    printed = run(python.with_name("whitebook"), "run", "--profile", "test.yml")
    assert printed == str(tmp_path / "_build" / "test" / "html" / "index.html")
    assert (tmp_path / "_build" / "test" / "html" / "manual" / "install.html").exists()
