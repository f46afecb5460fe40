"""Mutated record batches, store files and events, with bounds checks on; then the simulation.

python -m load_tests.fuzz [--cases 1000000] [--simulations 1000] [--seed 0]
"""

import argparse
import faulthandler
import logging
import os
import time

ROUND = 5_000  # cases a seed, so that a failure is quick to repeat
HANG_SECONDS = 600  # for one round, compiling included


def rounds(name, cases, size, first_seed, run):
    started = time.monotonic()
    for seed, done in enumerate(range(0, cases, size), first_seed):
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        try:
            run(seed, min(size, cases - done))
        except Exception as failure:
            failure.add_note(f"in {name}, with --seed {seed}")
            raise
    faulthandler.cancel_dump_traceback_later()
    print(f"{name}: {cases:,} passed in {time.monotonic() - started:.0f} s", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=1_000_000, help="shared by the three kinds")
    parser.add_argument("--simulations", type=int, default=1_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    os.environ["NUMBA_BOUNDSCHECK"] = "1"  # Numba reads it on import
    from tests.state.store.mutations import mutate_files
    from tests.state.store.simulation import Simulation
    from tests.stream.ingest.mutations import fuzz_events
    from tests.stream.kafka.batches import mutate_batches

    faulthandler.enable()
    logging.disable(logging.WARNING)  # every fault would be logged
    kinds = {"record batches": mutate_batches, "events": fuzz_events, "store files": mutate_files}
    for name, mutate in kinds.items():
        rounds(name, -(-options.cases // len(kinds)), ROUND, options.seed, mutate)
    rounds("simulations", options.simulations, 1, options.seed, lambda s, _: Simulation(s).run())


if __name__ == "__main__":
    main()
