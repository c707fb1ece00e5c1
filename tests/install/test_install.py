"""A clone is built once, then packaged and installed. The daemon must run without it."""

import re
import shutil
import subprocess

import pytest

from support.daemon import ROOT, sonde
from support.manual import broken_links
from support.network import create

pytestmark = [pytest.mark.unsanitized, pytest.mark.xdist_group("install")]
SERVICES = ["sonde.service", "sonde-backup.service", "sonde-bridge@.service"]
UNITS = [*SERVICES, "sonde.socket", "sonde-backup.timer"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Holds `package`, the unpacked .deb, and `prefix`, filled by `meson install`."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    folder = tmp_path_factory.mktemp("install")
    clone, prefix = folder / "clone", folder / "prefix"
    run("git", "clone", ROOT.as_uri(), clone)
    package = run(clone / "scripts/package", folder).stdout.strip()
    run("dpkg-deb", "--raw-extract", package, folder / "package")

    run("meson", "configure", clone / "build/package", "--prefix", prefix, "--sysconfdir", "etc")
    run("ninja", "-C", clone / "build/package", "sonde")
    run("meson", "install", "--no-rebuild", "-C", clone / "build/package")
    with (prefix / "etc/sonde/sonde.conf").open("a") as settings:
        settings.write("memory = 77\n")
    run("meson", "install", "--no-rebuild", "-C", clone / "build/package")
    shutil.rmtree(clone)
    return folder


@pytest.mark.parametrize(("tree", "program"), [("package", "usr/bin"), ("prefix", "bin")])
def test_the_daemon_and_its_dashboard_run(installed, start_daemon, tree, program):
    settings = installed / tree / "etc/sonde/sonde.conf"
    daemon = start_daemon(
        "--config", settings, command=(installed / tree / program / "sonde", "serve")
    )
    assert daemon.get(create(daemon, readings=5))["readings"] == 5
    parts = re.findall(r'(?:src|href)="(?:\./)?([^":#]+)"', daemon.get("/"))
    assert parts
    assert all(daemon.request("GET", f"/{part}").status == 200 for part in parts)


def test_installing_again_keeps_the_settings(installed):
    assert "memory = 77" in (installed / "prefix/etc/sonde/sonde.conf").read_text()


def test_the_package_names_its_libraries_and_its_settings(installed):
    control = installed / "package/DEBIAN"
    assert re.search(r"Depends: .*libmicrohttpd12.*libsqlite3-0", (control / "control").read_text())
    assert (control / "conffiles").read_text() == "/etc/sonde/sonde.conf\n"
    service = (installed / "package/lib/systemd/system/sonde.service").read_text()
    assert "ExecStart=/usr/bin/sonde serve --require-tokens\n" in service
    assert "\nStartLimitIntervalSec=0\n" in service.partition("[Service]")[0]
    assert "SONDE_CONFIG=/etc/sonde/sonde.conf\n" in service
    assert "\nPrivateNetwork=yes\n" in service
    assert "libmosquitto1" in (control / "control").read_text()


def test_the_man_page_has_every_command(installed):
    page = run("man", "--warnings", "-l", installed / "package/usr/share/man/man1/sonde.1.gz")
    assert not page.stderr
    for command in re.findall(r"(?m)^  (\w+) ", sonde("--help").stdout):
        assert f"sonde {command} " in re.sub(" +", " ", page.stdout)


def test_the_installed_manual_is_whole(installed):
    manual = installed / "package/usr/share/doc/sonde"
    assert broken_links({manual / "README.md", *manual.glob("*.md")}) == []


def test_systemd_finds_the_units_sound_and_safe(installed):
    units = [installed / "prefix/lib/systemd/system" / unit for unit in UNITS]
    verdict = run("systemd-analyze", "verify", "--man=no", *units)
    assert "sonde" not in verdict.stdout + verdict.stderr
    for service in units[: len(SERVICES)]:
        report = run("systemd-analyze", "security", "--offline=yes", service).stdout
        exposure = re.search(r"Overall exposure level for \S+ ([\d.]+)", report)[1]
        print(service.name, exposure)
        assert float(exposure) < 2
