"""The package among threads, signals, forks and other packages."""

import gc
import multiprocessing
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import DATASETS, TOP, close, lawn

import pgmbatch

# Far longer than any of these needs; what they guard against would last for days.
PATIENCE_SECONDS = 60


def python(script: str, directory: Path) -> str:
    return subprocess.run([sys.executable, "-Bc", script], cwd=directory, check=True, text=True,
                          stdout=subprocess.PIPE, timeout=PATIENCE_SECONDS).stdout


def test_the_installed_package_is_the_one_tested() -> None:
    assert not Path(pgmbatch.__file__).is_relative_to(TOP / "python")
    assert (Path(pgmbatch.__file__).parent / "py.typed").exists()
    assert f"[{pgmbatch.__version__}]" in (TOP / "configure.ac").read_text()


def test_numpy_is_all_that_it_needs(tmp_path: Path) -> None:
    python(f"""
import sys
sys.modules.update(pandas=None, networkx=None, scipy=None, h5py=None)
import pgmbatch
model = pgmbatch.learn(pgmbatch.generate("chain", 3), [[0, 1, 0], [1, 0, 1]], l2=1).model
repr(model.query({{0: [1, 2]}}, "mar,map,sample"))
pgmbatch.run({str(DATASETS / "lawn.yaml")!r}, output="r.h5")
""", tmp_path)


@pytest.mark.parametrize("modules", ["h5py, pgmbatch", "pgmbatch, h5py"])
def test_beside_h5py(tmp_path: Path, modules: str) -> None:
    assert python(f"""
import {modules}
with h5py.File("theirs.h5", "w") as theirs:
    pgmbatch.generate("chain", 3).write("ours.h5")
    with h5py.File("ours.h5") as ours:
        theirs["x"] = len(ours) > 0
        print(len(pgmbatch.read("ours.h5").variables), theirs["x"][()])
pgmbatch.write_bundle("bundle.h5", {{"empty": pgmbatch.Model()}})
bundle = pgmbatch.read_bundle("bundle.h5")
h5py.File("bundle.h5").close()
bundle["empty"]
""", tmp_path) == "3 True\n"


@pytest.mark.parametrize("call", [
    "model.query(max_work=2.0**90)",
    "model.predict({0: [0, 1]}, max_work=2.0**90)",
    "pgmbatch.learn(model, [[0] * 1600], max_work=2.0**90)",
    "pgmbatch.run('grid.uai', max_work=2.0**90)",
    "pgmbatch.generate('grid', 40, n_cases=10**6, observed=0.001)",
])
def test_ctrl_c(tmp_path: Path, call: str) -> None:
    """The signal comes from a Python thread, which can run only if the GIL is released."""
    assert python(f"""
import os, signal, threading, pandas, pgmbatch
signal.signal(signal.SIGINT, signal.default_int_handler)
model = pgmbatch.generate("grid", 40)
model.write("grid.uai")
try:
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    {call}
except KeyboardInterrupt:
    print(pgmbatch.generate("chain", 3).query().status)
""", tmp_path) == "ok\n"


def test_a_handler_that_raises_nothing_lets_the_call_finish() -> None:
    heard = []
    before = signal.signal(signal.SIGINT, lambda number, frame: heard.append(number))
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    try:
        timer.start()
        with pytest.raises(pgmbatch.TimeLimitError, match="raise timeout_seconds"):
            pgmbatch.generate("grid", 40).query(max_work=2.0**90, timeout_seconds=0.4)
    finally:
        timer.join()
        signal.signal(signal.SIGINT, before)
    assert heard == [signal.SIGINT]


def log_z(model: pgmbatch.Model, state: int) -> float:
    return float(model.predict({0: [state] * 2000}, tasks="pr", n_threads=2)["log_z"].iloc[-1])


def test_threads_share_a_model() -> None:
    model = pgmbatch.generate("grid", 5)
    expected = [log_z(model, state) for state in (0, 1)] * 8
    with ThreadPoolExecutor(4) as pool:
        close(list(pool.map(log_z, [model] * 16, [0, 1] * 8)), expected)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_children_forked_after_a_call_on_several_threads() -> None:
    model = pgmbatch.generate("grid", 5)
    expected = [log_z(model, state) for state in (0, 1)]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        found = pool.starmap_async(log_z, [(model, 0), (model, 1)]).get(PATIENCE_SECONDS)
    close(found, expected)


def test_calls_leak_no_objects() -> None:
    def work() -> int:
        for _ in range(200):
            model = lawn()
            dict(model.query({"wet": "!no"}, "mar,map,cliques", do={"cloudy": "no"}))
            pgmbatch.learn(model, [[0, 0, 0, 0]]).model.factors[0]
            with pytest.raises(pgmbatch.InputError):
                model.query({"wet": "maybe"})
        gc.collect()
        return sys.getallocatedblocks()

    work()
    before = work()
    assert work() - before < 100
