"""Many named models in one HDF5 file."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping

from . import _core
from ._arguments import Path
from ._model import Model


class Bundle(Mapping[str, Model]):
    """An open bundle, which reads a model each time that it is asked for one."""

    def __init__(self, handle: _core.Handle, names: list[str]) -> None:
        self._handle = handle
        self._positions = {name: position for position, name in enumerate(names)}

    def __getitem__(self, name: str) -> Model:
        return Model._of(_core.read_member(self._handle, self._positions[name]))

    def __contains__(self, name: object) -> bool:
        return name in self._positions

    def __iter__(self) -> Iterator[str]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._positions)

    def __repr__(self) -> str:
        return f"<pgmbatch bundle of {len(self)} models>"


def read_bundle(path: Path) -> Mapping[str, Model]:
    """The models of a bundle by name. Each is read when it is asked for."""
    opened = _core.open_bundle(os.fsencode(path))
    if opened is None:
        raise _core.InputError(f"{os.fspath(path)}: there is no bundle of models here")
    return Bundle(*opened)


def write_bundle(path: Path, models: Mapping[str, Model] | Iterable[tuple[str, Model]]) -> None:
    """Saves named models in one file, which appears only once it is whole."""
    pairs = models.items() if isinstance(models, Mapping) else models
    _core.write_bundle(os.fsencode(path), ((name, model._handle) for name, model in pairs))
