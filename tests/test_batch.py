"""`batch` gives what `find` gives, here or on Dask, whatever goes wrong on the way."""

import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor
from pathlib import Path

import psutil
import pytest

import gibbsite
from gibbsite.batches.workers import local, outcomes
from gibbsite.write.fasta import fasta

QUICK = {"motifs": 1, "sweeps": 9}


@pytest.fixture
def inputs(file):
    made = (gibbsite.simulate(sequences=30, strength=0.95, seed=seed) for seed in range(6))
    return [file("".join(fasta(m.sequences.items())), f"set{i}.fa") for i, m in enumerate(made)]


def results(folder):
    return [(folder / name).read_text() for name in ("motifs.meme", "sites.tsv")]


def check_like_find(inputs, folder, **options):
    for path in inputs:
        gibbsite.find(path, **options).write(folder / "alone")
        assert results(folder / path.stem) == results(folder / "alone")


@pytest.mark.parametrize("threads", [1, 2])
def test_a_bad_input_stops_no_other(cli, inputs, file, tmp_path, threads):
    bad, out = [file("no header", "bad.fa"), file(">a\nACG\n", "short.fa")], tmp_path / "out"
    status, _, err = cli(
        "batch", *bad, *inputs, "-o", out, "--motifs", 1, "--sweeps", 9, "--threads", threads
    )
    assert status == 1
    assert "bad.fa: not FASTA" in err
    rows = [line.split("\t")[:2] for line in (out / "summary.tsv").read_text().splitlines()[1:]]
    assert rows == [["bad", "failed"], ["short", "failed"], *([p.stem, "ok"] for p in inputs)]
    check_like_find(inputs, out, **QUICK)


def test_only_what_changed_runs_again(inputs, file, tmp_path):
    def redone(**options):
        runs = [tmp_path / "out" / path.stem / "run.json" for path in inputs]
        before = [run.exists() and run.read_text() + str(run.stat().st_mtime_ns) for run in runs]
        gibbsite.batch(
            inputs, tmp_path / "out", threads=1, background=background, **QUICK, **options
        )
        return [
            i
            for i, run in enumerate(runs)
            if run.read_text() + str(run.stat().st_mtime_ns) != before[i]
        ]

    background = file("A .25\nC .25\nG .25\nT .25\n")
    assert (len(redone()), redone()) == (6, [])
    inputs[1].write_text(inputs[1].read_text().replace("AC", "CA", 1))
    (tmp_path / "out/set4/sites.tsv").unlink()
    assert redone() == [1, 4]
    file("A .3\nC .2\nG .2\nT .3\n")
    assert (len(redone()), len(redone(seed=1))) == (6, 6)


def test_gene_lists_and_peaks_read_the_genome_once(file, tmp_path):
    text = gibbsite.simulate(sequences=1, length=20_000).sequences[0]
    rows = [f"c\t{at}\t{at + 100}\tg{at}\t0\t+\n" for at in range(300, 20_000, 300)]
    place = {"genome": file(f">c\n{text}\n", "g.fa"), "annotation": file("".join(rows), "g.bed")}
    lists = [file("\n".join(row.split()[3] for row in rows[i::4]), f"list{i}.txt") for i in (0, 1)]
    beds = [file("".join(rows[i::4]), f"peaks{i}.bed") for i in (0, 1)]
    for paths, role, options in (
        (lists, "genes", place),
        (beds, "regions", {"genome": place["genome"], "flank": 30}),
    ):
        gibbsite.find(**{role: paths[1]}, **options, **QUICK).write(tmp_path / "alone")
        os.mkfifo(pipe := tmp_path / role)  # which can be read only once
        with subprocess.Popen(["cp", place["genome"], pipe]):
            gibbsite.batch(
                paths, tmp_path / "out", threads=1, **options | {"genome": pipe}, **QUICK
            )
        assert results(tmp_path / "out" / paths[1].stem) == results(tmp_path / "alone")


def test_another_programs_summary_is_not_overwritten(file, tmp_path):
    file("mine", "summary.tsv")
    with pytest.raises(gibbsite.InputError, match="another program's"):
        gibbsite.batch(["x.fa"], tmp_path)


def test_inputs_of_one_name_are_refused(tmp_path):
    with pytest.raises(gibbsite.OptionError, match="name of its own"):
        gibbsite.batch(["a/x.fa", "b/x.fa.gz"], tmp_path)


def killing_once(victim):
    """A progress callback that kills a worker when the first input is done."""
    killed = []

    def progress(_):
        if not killed:
            killed.append(victim())
            killed[0].send_signal(signal.SIGKILL)

    return progress


def test_a_killed_local_worker_costs_nothing(inputs, tmp_path):
    def victim():
        return next(
            p for p in psutil.Process().children() if "LokyProcess" in " ".join(p.cmdline())
        )

    summary = gibbsite.batch(inputs, tmp_path, threads=2, progress=killing_once(victim), **QUICK)
    assert set(summary["status"]) == {"ok"}
    check_like_find(inputs, tmp_path, **QUICK)


def test_a_job_that_kills_its_worker_fails_alone():
    def task(job, _):
        time.sleep(0.3 if job else 0.05)
        return job or os._exit(9)

    with local(2, 5) as pool:
        ends = dict(outcomes(pool, task, ((f"job {n}", n) for n in range(5))))
    assert isinstance(ends.pop("job 0"), BrokenExecutor)
    assert sorted(ends.values()) == [1, 2, 3, 4]


def test_dask_workers_need_no_files_and_may_die(inputs, file, tmp_path, monkeypatch):
    import distributed

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", str(Path(sys.executable).with_name("dask"))
    private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [dask, "worker", address, "--nthreads", "1", "--no-nanny", *private]
    (elsewhere := tmp_path / "elsewhere").mkdir()
    commands = [[dask, "scheduler", "--port", str(port), *private], worker, worker]
    processes = [subprocess.Popen(c, cwd=elsewhere, stderr=subprocess.DEVNULL) for c in commands]
    try:
        with distributed.Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        monkeypatch.chdir(tmp_path)  # relative paths, which the workers cannot open
        options = QUICK | {"prior": file("Mixture= 1\nAlpha= 2 .5 .5 .5 .5\n").name}
        names, kill = [path.name for path in inputs], killing_once(lambda: processes[1])
        gibbsite.batch(names, "out", scheduler=address, progress=kill, **options)
        assert processes[1].wait(10) == -signal.SIGKILL
        check_like_find(inputs, tmp_path / "out", **options)
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_workers_do_not_outlive_a_killed_batch_and_a_rerun_finishes(inputs, tmp_path):
    command = [
        sys.executable,
        "-m",
        "gibbsite",
        "batch",
        *inputs,
        "-o",
        tmp_path / "out",
        "--threads",
        "2",
    ]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(tmp_path.glob("out/*/run.json")):
            time.sleep(0.01)
        children = psutil.Process(process.pid).children()
        process.kill()
    alive = psutil.wait_procs(children, timeout=10)[1]
    assert not [child for child in alive if child.status() != psutil.STATUS_ZOMBIE]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (0, 1)
    check_like_find(inputs[:2], tmp_path / "out")


def test_a_scheduler_without_workers_is_noticed_and_a_lost_one_is_one_error(inputs, tmp_path):
    from distributed import LocalCluster

    options = {"n_workers": 0, "processes": False, "dashboard_address": None, "protocol": "tcp"}
    with LocalCluster(**options, host="127.0.0.1") as cluster:
        command = [sys.executable, "-m", "gibbsite", "batch", *inputs, "-o", tmp_path / "out"]
        command += ["--scheduler", cluster.scheduler_address]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        while "no workers yet" not in (line := process.stderr.readline()):
            assert line
    error = process.communicate()[1]
    assert error.count("\n") == 1, error
    assert process.returncode == 1
    assert "lost the Dask scheduler" in error
