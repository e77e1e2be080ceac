import os
import re
import tempfile

import pytest

from harness import BUILD, ROOT, TEMPER, run, temper
from installs import check_main_job, ordinary_home


@pytest.mark.slow
def test_the_debian_package_runs_the_main_job(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("*.deb")
    version = run("dpkg-deb", "-f", package, "Version").stdout
    assert temper("--version").stdout == f"temper {version}"

    depends = run("dpkg-deb", "-f", package, "Depends").stdout
    named = {each.split()[0] for each in depends.split(",")}
    libraries = re.findall(r"NEEDED.*\[(lib.*)\]", run("readelf", "-d", TEMPER).stdout)
    owners = run("dpkg", "-S", *(f"*x86_64-linux-gnu/{name}" for name in libraries)).stdout
    assert {line.split(":")[0] for line in owners.splitlines()} == named

    listing = run("dpkg-deb", "-c", package).stdout
    assert all(row.split()[1] == "root/root" for row in listing.splitlines())
    assert "/zsh/vendor-completions/_temper" in listing and "/doc/temper/copyright" in listing
    with ordinary_home() as (home, as_user):
        run("dpkg-deb", "-x", package, home / "root")
        check_main_job(home / "root/usr", home, as_user)


@pytest.mark.skipif(not os.environ.get("TEMPER_FRESH_BUILD"), reason="./dev release runs it")
@pytest.mark.timeout(3600)
def test_a_build_from_a_git_url_runs_the_main_job():
    with ordinary_home() as (home, as_user):
        with tempfile.TemporaryDirectory() as clone:
            run("git", "clone", f"file://{ROOT}", clone)
            run("./dev", "build", cwd=clone)
            run("cmake", "--install", "build", "--prefix", home / ".local", cwd=clone)
        check_main_job(home / ".local", home, as_user)
