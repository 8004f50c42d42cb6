"""Directories of models, and files of results."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import COMMAND, DATASETS, LAWN, close, marginal

import pgmbatch

CASES = DATASETS / "lawn_cases.csv"


def test_a_directory_gives_a_row_for_each_record(tmp_path: Path) -> None:
    shutil.copy(DATASETS / "lawn.yaml", tmp_path)
    shutil.copy(DATASETS / "two_nodes.uai", tmp_path)
    (tmp_path / "broken.uai").write_text("MARKOV\n2\n")
    frame = pgmbatch.run(tmp_path, tasks=["mar", "map"])
    frame.index = [Path(model).stem for model in frame["model"]]
    assert frame["status"].to_dict() == {"broken": "error", "lawn": "ok", "two_nodes": "ok"}
    assert np.isnan(frame.loc["broken", "log_z"]) and "broken.uai" in frame.loc["broken", "message"]
    close(frame.loc["lawn", "marginals"]["rain"], marginal(LAWN, 2))
    assert frame.loc["lawn", "map_assignment"]["sprinkler"] == "on"
    assert frame.loc["two_nodes", "map_assignment"] == {0: 1, 1: 1}
    wide = pgmbatch.run(tmp_path, wide=True)
    assert wide["rain=yes"].notna().tolist() == [False, True, False]
    close(wide["0=0"][2], 0.36)


@pytest.mark.parametrize("name", ["r.h5", "r.jsonl.gz"])
def test_every_record_of_a_file_has_its_names(tmp_path: Path, name: str) -> None:
    subprocess.run([COMMAND, DATASETS / "lawn.yaml", "--cases", CASES, "--query", "rain,cloudy",
                    "-t", "mar,joint,cliques", "-qo", tmp_path / name], check=True)
    last = pgmbatch.read_results(tmp_path / name).iloc[-1]
    assert (last["id"], last["evidence"]) == ("friday", {"rain": "no", "wet": "yes"})
    close(last["marginals"]["cloudy"], marginal(LAWN[:, :, 1, 0], 0))
    assert last["joint"].shape == (2, 2) and last["clique_tree"].cliques[0].belief.ndim == 3
    close(pgmbatch.read_results(tmp_path / name, wide=True)["rain=no"][4], 1)


def test_evidence_and_targets() -> None:
    frame = pgmbatch.run(DATASETS / "lawn.yaml", query="rain", evidence={"wet": [0.8, 0.2]},
                         do={"cloudy": "yes"})
    close(frame["marginals"][0]["rain"], marginal(LAWN[0] * [0.8, 0.2], 1))
    close(frame["likelihoods"][0]["wet"], [0.8, 0.2])
    frame = pgmbatch.run(DATASETS / "lawn.yaml", cases_path=CASES, target="rain",
                         keep_columns=["wet"])
    assert frame.iloc[-1][["target", "truth", "prediction", "wet"]].tolist() == ["rain", "no", "no",
                                                                                 "yes"]


def test_shards_go_to_files_and_come_back_joined(tmp_path: Path) -> None:
    paths = [DATASETS / "lawn.yaml", DATASETS / "two_nodes.uai"]
    outputs = [tmp_path / "1.h5", tmp_path / "2.h5"]
    for shard, output in enumerate(outputs, 1):
        assert pgmbatch.run(paths, "pr", output=output, shard=shard, n_shards=2) == (1, 0, 0, 0)
    close(pgmbatch.read_results(outputs)["log_z"], [0, np.log(50)])
    with pytest.raises(pgmbatch.InputError, match="is_partial"):
        pgmbatch.read_results(outputs[0])
    assert len(pgmbatch.read_results(outputs[0], is_partial=True)) == 1


def test_a_model_is_never_replaced_by_results(tmp_path: Path) -> None:
    pgmbatch.generate("chain", 3).write(tmp_path / "model.h5")
    with pytest.raises(pgmbatch.InputError):
        pgmbatch.run(DATASETS / "lawn.yaml", output=tmp_path / "model.h5")
    assert len(pgmbatch.read(tmp_path / "model.h5").variables) == 3
