"""A real one-node Slurm in a temporary folder, on loopback, with its own munge."""
import contextlib
import ipaddress
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

PATH = f"{os.environ['PATH']}:/usr/sbin"
PROGRAMS = "munged", "slurmctld", "slurmd", "sbatch"

CONFIGURATION = """ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=node Default=YES State=UP
"""


class Unavailable(Exception):
    """Slurm is absent, or cannot run here."""


def wait_until(condition: Callable[[], bool], seconds: int) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.2)
    return True


def free_ports() -> list[int]:
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as two:
        return [one.getsockname()[1], two.getsockname()[1]]


def on_loopback() -> list[str]:
    """The daemons listen at the address of the host's name. This prefix makes that loopback."""
    for line in Path("/etc/hosts").read_text().splitlines():
        words = line.partition("#")[0].split()
        if socket.gethostname() in words[1:]:
            if ipaddress.ip_address(words[0]).is_loopback:
                return []
            break
    prefix = ["unshare", "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "-"]
    if subprocess.run([*prefix, "true"], capture_output=True, check=False).returncode:
        raise Unavailable("Slurm would listen beyond loopback, where this host's name leads")
    return prefix


class Cluster:
    def __init__(self, folder: Path):
        self.folder = folder
        self.ports = free_ports()
        self.daemons: list[subprocess.Popen[bytes]] = []
        self.environment = {name: value for name, value in os.environ.items()
                            if not name.startswith(("SLURM", "SBATCH", "SQUEUE", "SINFO", "SCANCEL"))}
        self.environment.update(SLURM_CONF=str(folder / "slurm.conf"), PATH=PATH)

    def ask(self, *command: str, check: bool = True) -> str:
        return subprocess.run(command, env=self.environment, capture_output=True, text=True,
                              timeout=60, check=check).stdout

    def start_daemon(self, command: list[str], is_ready: Callable[[], bool]) -> None:
        log = self.folder / "daemons.log"
        with log.open("ab") as file:
            daemon = subprocess.Popen(command, env=self.environment, stdin=subprocess.DEVNULL,
                                      stdout=file, stderr=file)
        self.daemons.append(daemon)
        if not wait_until(lambda: daemon.poll() is not None or is_ready(), 60) or daemon.poll() is not None:
            raise Unavailable(f"Slurm cannot start here: {log.read_text()[-500:]}")

    def start(self) -> None:
        folder, prefix = self.folder, on_loopback()
        (folder / "slurm.conf").write_text(CONFIGURATION.format(
            folder=folder, ports=self.ports, user=pwd.getpwuid(os.geteuid()).pw_name))
        for name in "state", "spool":
            (folder / name).mkdir()
        (folder / "munge.key-file").touch(0o600)
        (folder / "munge.key-file").write_bytes(os.urandom(128))
        self.start_daemon(["munged", "--foreground", *(f"--{name}={folder}/munge.{name}" for name in (
            "socket", "key-file", "pid-file", "seed-file", "log-file"))], (folder / "munge.socket").exists)
        self.start_daemon([*prefix, "slurmctld", "-D"],
                          lambda: "is UP" in self.ask("scontrol", "ping", check=False))
        self.start_daemon([*prefix, "slurmd", "-D", "-N", "node"],
                          lambda: self.ask("sinfo", "-ho", "%t", check=False) == "idle\n")

    def drain(self) -> bool:
        return wait_until(lambda: not self.ask("squeue", "--noheader"), 240)

    def stop(self) -> None:
        try:
            if len(self.daemons) == 3 and (jobs := self.ask("squeue", "-ho", "%F", check=False).split()):
                self.ask("scancel", *jobs, check=False)
                self.drain()
        finally:
            for daemon in reversed(self.daemons):
                daemon.terminate()
                try:
                    daemon.wait(30)
                except subprocess.TimeoutExpired:
                    daemon.kill()
                    daemon.wait()


@contextlib.contextmanager
def running_cluster() -> Iterator[Cluster]:
    if absent := [name for name in PROGRAMS if not shutil.which(name, path=PATH)]:
        raise Unavailable(f"Slurm is not installed: no {', '.join(absent)}")
    # munge wants its socket at a short path that all may enter.
    with tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        cluster = Cluster(Path(folder))
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop()
