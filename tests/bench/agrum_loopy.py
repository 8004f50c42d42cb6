"""Time pyAgrum's LoopyBeliefPropagation on one thread, and print the outcome as JSON.

Usage: agrum_loopy.py NETWORK.bif EVIDENCE, where EVIDENCE is a JSON object of state indices by
variable name. A run makes an engine, sets the evidence and infers, with the default stopping rule.
Reading the network and fetching the posteriors are not timed.
"""

import json
import sys
import time

import pyagrum as gum

MOST_RUNS = 10
ENOUGH_SECONDS = 0.2


def main() -> None:
    gum.setNumberOfThreads(1)
    network = gum.loadBN(sys.argv[1])
    evidence = json.loads(sys.argv[2])
    times: list[float] = []
    while len(times) < MOST_RUNS and sum(times) < ENOUGH_SECONDS:
        started = time.perf_counter()
        engine = gum.LoopyBeliefPropagation(network)
        engine.setEvidence(evidence)
        engine.makeInference()
        times.append(time.perf_counter() - started)
    outcome = {
        "times": times,
        "iterations": engine.nbrIterations(),
        "converged": "with epsilon" in engine.messageApproximationScheme(),
        "marginals": {name: engine.posterior(name).tolist() for name in network.names()},
    }
    print(json.dumps(outcome))


if __name__ == "__main__":
    main()
