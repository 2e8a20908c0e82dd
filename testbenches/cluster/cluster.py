"""A JobManager and some TaskManagers on this machine, each a process."""

import json
import os
import signal
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import pyflink

FLINK = Path(pyflink.__file__).parent
PATIENCE_SECONDS = 900
SETTINGS = {
    "jobmanager.rpc.address": "localhost",
    "rest.address": "localhost",
    "taskmanager.host": "localhost",
    "jobmanager.memory.process.size": "1g",
    "taskmanager.memory.process.size": "2g",
    "taskmanager.numberOfTaskSlots": 1,
    # A checkpoint's barrier waits behind the rows in the buffers.
    "taskmanager.network.memory.buffer-debloat.enabled": "true",
    "execution.checkpointing.interval": "3s",
    "heartbeat.interval": "1s",
    "heartbeat.timeout": "30s",
    # Attempts fail until a new TaskManager has started.
    "restart-strategy.type": "fixed-delay",
    "restart-strategy.fixed-delay.attempts": 40,
    "restart-strategy.fixed-delay.delay": "2s",
    "python.executable": sys.executable,
    "python.client.executable": sys.executable,
    "python.fn-execution.bundle.size": 10000,
}


def wait_for(what: str, found: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := found()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain for {what}")
        time.sleep(0.2)
    return value


class Cluster:
    def __init__(self, folder: Path, workers: int) -> None:
        self.folder, self.processes = folder, list[subprocess.Popen[bytes]]()
        shipped = (FLINK / "conf/config.yaml").read_text()
        # Java 17 needs the modules that Flink's own file opens.
        opened = next(line.split(":", 1)[1].strip() for line in shipped.splitlines() if "--add-exports" in line)
        own = {"env.java.opts.all": opened, "execution.checkpointing.dir": (folder / "checkpoints").as_uri()}
        (folder / "config.yaml").write_text("".join(f"{key}: {value}\n" for key, value in (SETTINGS | own).items()))
        for logging in FLINK.glob("conf/log4j*"):
            (folder / logging.name).write_text(logging.read_text())
        self.environment = os.environ | {"FLINK_CONF_DIR": str(folder), "FLINK_LOG_DIR": str(folder), "TZ": "UTC"}
        self.start("jobmanager.sh", "start-foreground")
        self.workers = [self.start("taskmanager.sh", "start-foreground") for _ in range(workers)]
        wait_for("the TaskManagers", lambda: self.get("overview").get("taskmanagers") == workers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes:
            self.kill(process)

    def start(self, script: str, *arguments: str | Path) -> subprocess.Popen[bytes]:
        with open(self.folder / f"{len(self.processes)}-{script}.out", "wb") as log:
            command = ["bash", FLINK / "bin" / script, *arguments]
            process = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log, start_new_session=True)
        self.processes.append(process)
        return process

    def kill(self, process: subprocess.Popen[bytes]) -> None:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def replace_dead_workers(self) -> None:
        """PyFlink sometimes takes a TaskManager down as it cancels a task, so one may die that was not killed."""
        for dead in [worker for worker in self.workers if worker.poll() is not None]:
            self.workers.remove(dead)
            self.workers.append(self.start("taskmanager.sh", "start-foreground"))

    def get(self, path: str) -> Any:
        """What the JobManager answers, or nothing while it cannot."""
        try:
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            return json.load(opener.open(f"http://localhost:8081/{path}", timeout=30))
        except OSError:
            return {}

    def submit(self, script: Path, *arguments: str | Path) -> str:
        """Gives the job's path at the JobManager."""
        before = {job["id"] for job in self.get("jobs")["jobs"]}
        if self.start("flink", "run", "--detached", "--python", script, *arguments).wait():
            raise RuntimeError((self.folder / f"{len(self.processes) - 1}-flink.out").read_text())
        return next(f"jobs/{job['id']}" for job in self.get("jobs")["jobs"] if job["id"] not in before)

    def has_finished(self, job: str) -> bool:
        self.replace_dead_workers()
        state = self.get(job).get("state")
        if state == "FAILED":
            raise RuntimeError(self.get(f"{job}/exceptions")["exceptionHistory"]["entries"][0]["stacktrace"])
        return bool(state == "FINISHED")
