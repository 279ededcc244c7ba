import re
import shutil
import subprocess
import sys
from contextlib import chdir

import pytest

from tests.helpers import ROOT, write
from tests.repository.pages import TUTORIALS, follow

pytestmark = pytest.mark.install


def install_as_the_dockerfile_does(here):
    """From only the files that it copies, with the script that it runs."""
    for line in re.findall(r"^COPY (.*)$", (ROOT / "docker/Dockerfile").read_text(), re.MULTILINE):
        *sources, target = line.split()
        (folder := here / target.lstrip("/")).mkdir(parents=True, exist_ok=True)
        for source in (ROOT / name for name in sources):
            if source.is_dir():
                shutil.copytree(source, folder, dirs_exist_ok=True)
            else:
                shutil.copy(source, folder)
    subprocess.run(["sh", "src/install.sh", here / "env", here / "src"], check=True)


def test_the_images_steps_a_wheel_and_a_git_url_give_the_main_job_and_the_wheel_the_tutorials(here):
    install_as_the_dockerfile_does(here)
    pip, alsweep = [here / "env/bin/pip", "--quiet"], here / "env/bin/alsweep"
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", ROOT], check=True)
    # The console script, unlike python -m, does not have the working folder on its path.
    write(
        "work/mine.py",
        "class First:\n def select(self, pool, allowance, rng): return allowance.fill(pool.ids)\n",
    )
    write("work/conf/strategy/first.yaml", "_target_: mine.First\n")
    sweep = "strategy=atlas,first learner=bilstm_cnn_crf -m "
    sweep += "learner.max_epochs=1 encoding=hashing budget.episodes=2"

    wheel = next(here.glob("*.whl"))
    for number, source in enumerate([None, wheel, f"git+file://{ROOT}"]):
        if source:
            subprocess.run([*pip, "install", source], check=True)
        for arguments, expected in [
            (f"{sweep} name={number}", "2 finished"),
            (f"report name={number}", "index.html"),
        ]:
            done = subprocess.run(
                [alsweep, *arguments.split()], cwd="work", capture_output=True, text=True
            )
            assert done.returncode == 0 and expected in done.stdout, done.stderr
            assert "not up to date" not in done.stderr
        for page in TUTORIALS if source == wheel else ():
            (folder := here / f"{number}-{page.stem}").mkdir()
            with chdir(folder):
                follow(page, here / "env/bin")
            for name in re.findall(r"`([\w/]+/[\w]+\.(?:html|pdf|tex))`", page.read_text()):
                assert any(folder.rglob(name)), name
        subprocess.run([*pip, "uninstall", "--yes", "alsweep"], check=True)
