"""Seeded test graphs."""

from __future__ import annotations

from collections.abc import Sequence

from . import _core
from ._arguments import position_of, remark
from ._model import Model

MOST_SIDES = 3


def generate(family: str, size: int | Sequence[int] | None = None, *, states: int | None = None,
             seed: int = 0, index: int = 0, names: bool = False, potential: str = "auto",
             coupling: float | None = None, field: float | None = None, attractive: bool = False,
             degree: int | None = None, width: int | None = None, parents: int | None = None,
             deterministic: float | None = None, loci: int | None = None, n_cases: int = 0,
             observed: float | None = None, n_samples: int = 0,
             missing: float | None = None) -> Model:
    """Makes the model that pgm-batch-generate(1) would, with the same options and defaults.

    family: tree, chain, star, grid, regular, ktree, bayes or pedigree.
    size: the number of variables or people; for a grid, its sides, or the side of a square.
    index: which of the seed's models.
    """
    options = {
        "states": states, "seed": seed, "index": index, "has_names": names,
        "potential": position_of(potential, _core.POTENTIALS, "potential"), "coupling": coupling,
        "field": field, "is_attractive": attractive, "degree": degree, "width": width,
        "parents": parents, "deterministic": deterministic, "loci": loci,
        "n_cases": n_cases or int(observed is not None), "observed": observed,
        "n_samples": n_samples, "missing": missing,
    }
    if size is not None:
        sides = list(size) if isinstance(size, Sequence) else [size] * (1 + (family == "grid"))
        if len(sides) > MOST_SIDES:
            raise _core.InputError(f"a size has at most {MOST_SIDES} sides")
        sides += [0] * (MOST_SIDES - len(sides))
        options |= {f"size[{axis}]": side for axis, side in enumerate(sides)}
    model, note = _core.generate(position_of(family, _core.FAMILIES, "family"), options)
    remark(note)
    return Model._of(model)
