"""A real SLURM of two nodes with two fake GPUs each, on loopback. It needs root."""

import os
import socket
import stat
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from alsweep.composing.catalogue import Catalogue
from alsweep.composing.grid import parse_overrides
from alsweep.study.planning.planner import Planner
from tests.helpers import DOCUMENTS, wait_for, write

CONFIG = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={root}/munge.socket,cred_expire=5
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={root}/state
SlurmctldPidFile={root}/slurmctld.pid
SlurmctldLogFile={root}/slurmctld.log
SlurmdSpoolDir={root}/spool-%n
SlurmdPidFile={root}/slurmd-%n.pid
SlurmdLogFile={root}/slurmd-%n.log
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,bf_interval=1,batch_sched_delay=0
KillWait=1
MaxArraySize=3
GresTypes=gpu
NodeName=n1 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[1]} {resources}
NodeName=n2 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[2]} {resources}
PartitionName=gpu Nodes=n1,n2 Default=YES State=UP
PartitionName=cpu Nodes=n1,n2 State=UP
PartitionName=short Nodes=n1,n2 MaxTime=10 State=UP
"""
ACCOUNTING = """\
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort={port}
AccountingStoragePass={root}/munge.socket
AccountingStorageEnforce=limits,qos
"""
ACCOUNTING_DAEMON = """\
AuthInfo=socket={root}/munge.socket
CommunicationParameters=NoInAddrAny
DbdHost=localhost
DbdAddr=127.0.0.1
DbdPort={port}
SlurmUser=root
PidFile={root}/slurmdbd.pid
LogFile={root}/slurmdbd.log
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort={database_port}
StorageUser=root
"""


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def launcher_for(settings=""):
    """What `launcher=slurm` comes to with these settings."""
    catalogue = Catalogue()
    command = parse_overrides(f"{DOCUMENTS} launcher=slurm {settings}".split(), catalogue)
    return Planner(catalogue).plan(command, multirun=False).options.chosen_launcher


def free_ports(count):
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


@contextmanager
def daemon(*command):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@contextmanager
def accounting(root):
    """slurmdbd on a database of its own. SLURM enforces a QOS only with that."""
    port, database_port = free_ports(2)
    with (root / "slurm.conf").open("a") as config:
        config.write(ACCOUNTING.format(root=root, port=port))
    settings = ACCOUNTING_DAEMON.format(root=root, port=port, database_port=database_port)
    write(root / "slurmdbd.conf", settings).chmod(0o600)
    place = ["--no-defaults", "--user=root", f"--datadir={root}/database"]
    subprocess.run(["mariadb-install-db", *place], check=True, capture_output=True)
    access = [f"--socket={root}/database.socket", f"--port={database_port}", "--skip-grant-tables"]
    with daemon("mariadbd", *place, *access, "--bind-address=127.0.0.1"):
        wait_for((root / "database.socket").exists)
        with daemon("slurmdbd", "-D"):
            wait_for(lambda: "normal" in slurm("sacctmgr", "--noheader", "show", "qos"))
            slurm("sacctmgr", "--immediate", "add", "cluster", "test")
            yield


@contextmanager
def running_cluster(monkeypatch, with_accounting=False):
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        root.chmod(0o755)
        (root / "munge.key").write_bytes(os.urandom(128))
        (root / "munge.key").chmod(0o600)
        devices = []
        for node in ("n1", "n2"):
            for number in range(2):
                os.mknod(root / f"{node}-gpu{number}", stat.S_IFCHR | 0o666, os.makedev(1, 3))
            devices.append(f"NodeName={node} Name=gpu File={root}/{node}-gpu[0-1]\n")
        (root / "gres.conf").write_text("".join(devices))
        (root / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        host, resources = (
            socket.gethostname().partition(".")[0],
            "CPUs=2 RealMemory=64000 Gres=gpu:2",
        )
        config = CONFIG.format(root=root, host=host, ports=free_ports(3), resources=resources)
        (root / "slurm.conf").write_text(config)
        monkeypatch.setenv("SLURM_CONF", str(root / "slurm.conf"))

        files = (f"--{name}={root}/munge.{end}" for name, end in _MUNGE_FILES.items())
        stack.enter_context(daemon("munged", "--foreground", "--force", *files))
        wait_for((root / "munge.socket").exists)
        if with_accounting:
            stack.enter_context(accounting(root))
        stack.enter_context(daemon("slurmctld", "-D"))
        for node in ("n1", "n2"):
            stack.enter_context(daemon("slurmd", "-D", "-N", node))
        wait_for(lambda: slurm("sinfo", "--noheader", "--format=%T %D") == "idle 2", 60)
        try:
            yield root
        finally:
            slurm("scancel", "--user=root")
            wait_for(lambda: not slurm("squeue", "--noheader"), 60)


_MUNGE_FILES = {
    "key-file": "key",
    "socket": "socket",
    "pid-file": "pid",
    "log-file": "log",
    "seed-file": "seed",
}
