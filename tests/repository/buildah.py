"""Builds and runs docker/Dockerfile with neither an engine nor a registry. It needs root.

The base image is a stand-in: the same Debian with its own Python, fetched from apt's source.
"""

import json
import re
import shutil
import subprocess
import sys
from ast import literal_eval
from configparser import ConfigParser
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tests.helpers import ROOT

DOCKERFILE = ROOT / "docker/Dockerfile"


def output_of(*command):
    return subprocess.check_output(command, text=True).strip()


@dataclass
class Image:
    folder: Path  # all that it stores is in here

    @property
    def buildah(self):
        places = [f"--root={self.folder}/images", f"--runroot={self.folder}/state"]
        return ["buildah", "--storage-driver=vfs", *places]

    def build(self):
        self._make_base()
        options = ["--isolation=chroot", "--pull-never", "--from=base", "--tag=alsweep"]
        options += [f"--volume={source}:{target}:ro" for source, target in self._pips_files()]
        subprocess.run([*self.buildah, "build", *options, "--file", DOCKERFILE, ROOT], check=True)

    def command(self, words, work=None, user=None, entrypoint=None):
        """As `docker run [-v WORK:/work] [--user USER] alsweep WORDS`."""
        options = [f"--volume={work}:/work"] * bool(work) + [f"--user={user}"] * bool(user)
        program = [entrypoint] if entrypoint else self._settings["Entrypoint"]
        start = [*self.buildah, "run", "--isolation=chroot", *options, self._container, "--"]
        return [*start, *program, *(words or self._settings["Cmd"])]

    @cached_property
    def _container(self):
        return output_of(*self.buildah, "from", "--pull-never", "alsweep")

    @cached_property
    def _settings(self):
        about = output_of(*self.buildah, "inspect", "--type=image", "alsweep")
        return json.loads(about)["OCIv1"]["config"]

    def _make_base(self):
        release = re.search(r"^FROM python:.*-(\w+)$", DOCKERFILE.read_text(), re.MULTILINE)[1]
        wanted = ["--format=$(REPO_URI)", "Origin: Debian", "Label: Debian"]
        mirror = output_of("apt-get", "indextargets", *wanted).split()[0]
        files = self.folder / "base"
        contents = ["--variant=minbase", "--include=python3-venv,ca-certificates"]
        output_of("debootstrap", *contents, release, files, mirror)
        base = output_of(*self.buildah, "from", "scratch")
        output_of(*self.buildah, "add", base, files, "/")
        output_of(*self.buildah, "config", "--env=PATH=/usr/sbin:/usr/bin:/sbin:/bin", base)
        output_of(*self.buildah, "commit", "--quiet", "--rm", base, "base")
        shutil.rmtree(files)

    def _pips_files(self):
        """This machine's settings for pip, and the files that they name, each with its place."""
        listed = output_of(sys.executable, "-m", "pip", "config", "list").splitlines()
        pairs = (line.partition(".")[2].split("=", 1) for line in reversed(listed))
        settings = {name: literal_eval(value) for name, value in pairs}  # variables come last
        config = ConfigParser(interpolation=None)
        config["global"] = settings
        with (self.folder / "pip.conf").open("w") as file:
            config.write(file)
        yield self.folder / "pip.conf", "/etc/pip.conf"
        for name, value in settings.items():
            for path in map(Path, re.findall(r"(?:^|\s|file://)(/\S+)", value)):
                if path.exists():  # an index on disk links to files beside it
                    yield (path.parent,) * 2 if name.endswith("index-url") else (path, path)
