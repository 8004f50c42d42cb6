"""Fast exact inference in probabilistic graphical models.

    model = pgmbatch.read("asia.bif")
    result = model.query({"xray": "yes"}, tasks=["mar", "map"])
    result.log_z, result.marginals["lung"], result.map_assignment["lung"]

Variables and states go by name, or where they have none by an index from 0. An array has an axis
for each variable of its scope. Logarithms are natural. Only what takes or gives a DataFrame needs
pandas.
"""

from ._arguments import Remark
from ._batch import BatchReport, read_results, run
from ._bundles import read_bundle, write_bundle
from ._core import VERSION, Error, ImpossibleError, InputError, TimeLimitError, TooLargeError
from ._generate import generate
from ._learn import Fit, learn
from ._model import Factor, Model, read
from ._records import Clique, CliqueTree, Message
from ._result import Result
from ._solver import Scores, Skeleton, Solver

__version__ = VERSION

__all__ = [
    "BatchReport", "Clique", "CliqueTree", "Error", "Factor", "Fit", "ImpossibleError",
    "InputError", "Message", "Model", "Remark", "Result", "Scores", "Skeleton", "Solver",
    "TimeLimitError", "TooLargeError", "generate", "learn", "read", "read_bundle", "read_results",
    "run", "write_bundle",
]
