import subprocess
import sys
import threading
import time

import pytest
from distributed import Client, LocalCluster

import animat
from animat.studies import dispatch

LOOPBACK = "127.0.0.1"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler, and two worker processes that start in a folder of their own."""
    quiet = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    with (
        LocalCluster(
            n_workers=0,
            host=LOOPBACK,
            dashboard_address=quiet["dashboard_address"],
            scheduler_kwargs=quiet,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--nthreads=1", "--no-nanny", "--no-dashboard", f"--host={LOOPBACK}"]
        command += [f"--dashboard-address={LOOPBACK}:0"]
        home = tmp_path_factory.mktemp("workers")
        workers = [subprocess.Popen(command, cwd=home, stderr=subprocess.DEVNULL) for _ in "ab"]
        try:
            client.wait_for_workers(2, timeout=120)
            yield client, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_cluster_needs_no_files_and_survives_losing_a_worker(
    cluster, here, task_file, tmp_path, contents, monkeypatch
):
    client, workers = cluster
    settings = {"grid": {"gain": [1, 2]}, "seeds": 2, "generations": 300}
    here(task_file, **settings, out=tmp_path / "local")
    monkeypatch.setattr(dispatch, "_SLICE", 0)
    monkeypatch.setattr(dispatch, "_SAVING_SHARE", 0.5)
    monkeypatch.setattr(
        dispatch, "pack", lambda c, pack=dispatch.pack: (task_file.unlink(True), pack(c))[1]
    )

    def kill_one():
        while not list((tmp_path / "study").rglob("checkpoint.npz")):
            time.sleep(0.01)
        workers[0].kill()

    threading.Thread(target=kill_one, daemon=True).start()
    assert not here(task_file, **settings, scheduler=client.scheduler.address).failed
    assert len(client.nthreads()) == 1
    assert contents(tmp_path / "study") == contents(tmp_path / "local")


def test_a_task_from_a_notebook_travels_with_a_client(cluster, here, task_file):
    notebook = {"__name__": "__main__"}
    exec(task_file.read_text(), notebook)
    study = here(notebook["Push"](gain=3), seeds=2, scheduler=cluster[0])
    assert not study.failed and study.best.task.gain == 3


def test_a_bad_address_is_explained(here, task_file):
    with pytest.raises(animat.InputError, match="Cannot reach a Dask scheduler"):
        here(task_file, scheduler="nonsense://")
