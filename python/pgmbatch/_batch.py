"""Whole directories of models, and files of results."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, overload

from . import _core
from ._arguments import Evidence, Path, Tasks, Variables, encoded, joined, settings, solver_options
from ._frames import column_options, frame_of_result, take_column_options

if TYPE_CHECKING:
    import pandas

PATH_OPTIONS = ("evidence_path", "cases_path", "samples_path", "skeleton_path")
PLAIN_OPTIONS = ("no_evidence", "shard", "n_shards", "repeats", "label", "format",
                 "factors_multiply")


class BatchReport(NamedTuple):
    """What went to a file. Reused records came from an earlier run; skipped files hold no model."""

    n_records: int
    n_failed: int
    n_reused: int
    n_skipped: int


def path_list(paths: Path | Iterable[Path]) -> list[bytes]:
    return [os.fsencode(path) for path in ([paths] if isinstance(paths, (str, os.PathLike))
                                           else paths)]


@overload
def run(paths: Path | Iterable[Path], tasks: Tasks = ..., query: Variables | None = ..., *,
        output: Path, **options: Any) -> BatchReport: ...


@overload
def run(paths: Path | Iterable[Path], tasks: Tasks = ..., query: Variables | None = ...,
        **options: Any) -> pandas.DataFrame: ...


def run(paths: Path | Iterable[Path], tasks: Tasks = "mar", query: Variables | None = None, *,
        evidence: Evidence | None = None, output: Path | None = None,
        output_format: str | None = None, wide: bool = False, force: bool = False,
        resume: bool = False, **options: Any) -> pandas.DataFrame | BatchReport:
    """Answers every model in files, directories, archives and bundles, as pgm-batch-run(1) does.

    It gives a DataFrame as read_results does; or with `output`, writes that file instead and gives
    a BatchReport. A model that fails gets a record that says why, and the others go on.

    `evidence` is added to every case. The other options are those of Solver and Solver.records;
    evidence_path, cases_path, samples_path and skeleton_path; no_evidence, shard, n_shards, repeats
    and label; and the models' format and factors_multiply. timeout_seconds is for each model.
    """
    if output is None:
        import pandas  # noqa: F401 - It is better to fail before the work than after it.
    batch = {"query_names": joined(query), "observations": settings(evidence),
             "output.path": encoded(output), "output.format": output_format,
             "output.wide": wide and output is not None, "output.force": force,
             "output.resume": resume, **column_options(**take_column_options(options))}
    batch |= {name: encoded(options.pop(name, None)) for name in PATH_OPTIONS}
    batch |= {name: options.pop(name, None) for name in PLAIN_OPTIONS}
    result, report = _core.run(path_list(paths), batch | solver_options(tasks=tasks, **options))
    return BatchReport(*report) if result is None else frame_of_result(result, wide)


def read_results(paths: Path | Iterable[Path], *, wide: bool = False,
                 is_partial: bool = False) -> pandas.DataFrame:
    """The records of HDF5 or JSON Lines files, joined as pgm-batch-merge(1) joins them.

    There is a row for each record and a column for each field, whose cells are as in a Result: by
    name, where the model has names. With `wide`, the marginals get a column such as "lung=yes" for
    each state. With `is_partial`, shards may be missing.
    """
    return frame_of_result(_core.read_results(path_list(paths), is_partial), wide)
