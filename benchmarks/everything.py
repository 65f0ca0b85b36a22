"""Time every command and its Python twin, with peak memory, on small and large generated input.

    python benchmarks/everything.py WORK [--quick] [--only clips embed long:denoise] [--scale 0.1]

WORK keeps the inputs, and a rerun reuses them. Each figure is that of a fresh process with all its workers. A large
case also runs at a tenth of its size: the whole should take at most eleven times as long, and no more memory.
`adapt`, `pretrain` and `train --fine-tune` run for as long as they are told to, and have scripts of their own.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from string import Formatter

from cases import JOBS, MODELS, MOST_SECONDS, SAMPLES, Case, cases
from timing import Cost, time_python

MOST_TIME, MOST_MEMORY = 11, 1.25  # of the whole, over that of a tenth
REPEATS = 3  # of a job with a limit in seconds, of which the middle one counts
COLUMNS = ["Input", "Job", "Seconds", "CPU s", "MB", "A tenth, s", "MB", "Twin, s", "MB", "Remarks"]


def input_of(case: Case, size: int, work: Path) -> Path:
    folder = work / f"{case.name}-{size}"
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=work) as scratch:
            (unfinished := Path(scratch, "input")).mkdir()
            case.fill(unfinished, size)
            unfinished.rename(folder)
    return folder


class Bench:
    """Runs jobs on one input, and first any job whose output they need."""

    def __init__(self, folder: Path, scratch: Path, models: dict[str, "Bench"]) -> None:
        self.folder, self.scratch, self.models = folder, scratch, models
        self.outputs: dict[tuple[str, bool], Path] = {}

    def run(self, job: str, *, twin: bool = False) -> Cost:
        template, output = JOBS[job][twin], Path(tempfile.mkdtemp(dir=self.scratch), job)
        names = {name for _, name, _, _ in Formatter().parse(template) if name}
        paths = {name: str(output if name == "out" else self.path_of(name, twin)) for name in names}
        if twin:
            arguments = ["-c", "import wildear\n" + template.format(**{name: repr(paths[name]) for name in names})]
        else:
            arguments = ["-m", "wildear", *(word.format(**paths) for word in template.split())]
        cost = time_python(*arguments, quiet=True)
        self.outputs.setdefault((job, twin), output)
        return cost

    def path_of(self, name: str, twin: bool = False) -> Path:
        if name == "input":
            return self.folder
        if name in self.models:
            return self.models[name].path_of("train")
        if sample := SAMPLES.get(name):
            folder = input_of(sample, sample.size, self.folder.parent)
            return next(folder.rglob("*.wav")) if name == "query" else folder
        if (name, twin) not in self.outputs:  # a twin has its own, or it would find the command's index and map
            self.run(name, twin=twin)
        return self.outputs[name, twin]


def measure(job: str, whole: Bench, tenth: Bench | None, *, with_twin: bool, limit: float | None) -> list[str]:
    """The cells of a row. A job without a command is timed in Python alone."""
    command, python = JOBS[job]
    small = tenth and tenth.run(job, twin=not command)
    costs = sorted(whole.run(job, twin=not command) for _ in range(REPEATS if limit else 1))
    cost = costs[len(costs) // 2]
    twin = whole.run(job, twin=True) if with_twin and command and python else None
    remarks = [f"over {limit} s"] if limit and cost.seconds > limit else []
    if small and cost.seconds > MOST_TIME * small.seconds:
        remarks.append(f"{cost.seconds / small.seconds:.1f} times the time")
    if small and cost.megabytes > MOST_MEMORY * small.megabytes:
        remarks.append(f"{cost.megabytes / small.megabytes:.1f} times the memory")
    cells = [f"{cost.seconds:.2f}", f"{cost.cpu_seconds:.2f}", f"{cost.megabytes:.0f}"]
    for other in (small, twin):
        cells += [f"{other.seconds:.2f}", f"{other.megabytes:.0f}"] if other else ["", ""]
    return [*cells, "; ".join(remarks)]


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def run_case(case: Case, jobs: list[str], models: dict[str, Bench], options: argparse.Namespace) -> int:
    """Print its rows, and return how many jobs failed."""
    sizes = [max(round(case.size * options.scale / part), 1) for part in (1, 10)] if case.is_large else [case.size]
    folders = [input_of(case, size, options.work) for size in sizes]
    failures = 0
    with tempfile.TemporaryDirectory(dir=options.work) as scratch:
        benches = [models.get(case.name) or Bench(folder, Path(scratch), models) for folder in folders]
        whole, tenth = benches[0], benches[1] if case.is_large else None
        with_twin = not (options.quick and case.is_large)
        for job in [] if options.prepare else jobs:
            try:
                cells = measure(job, whole, tenth, with_twin=with_twin, limit=MOST_SECONDS.get((case.name, job)))
            except subprocess.CalledProcessError as error:
                print(error.stderr.decode(errors="replace")[-1000:], file=sys.stderr)
                cells, failures = [""] * (len(COLUMNS) - 3) + ["failed"], failures + 1
            print_row([case.title.format(sizes[0]), job, *cells])
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=lambda text: Path(text).absolute())
    parser.add_argument(
        "--quick", action="store_true", help="fewer jobs, shorter recordings, and twins on small input only"
    )
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="a case, a job, or case:job")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the size of the large cases")
    parser.add_argument("--prepare", action="store_true", help="only generate the inputs")
    options = parser.parse_args()
    pairs = [(case, job) for case in cases(quick=options.quick) for job in case.jobs.split()]
    names = {(case, job): {case.name, job, f"{case.name}:{job}"} for case, job in pairs}
    if unknown := set(options.only).difference(*names.values()):
        known = ", ".join(dict.fromkeys([case.name for case, _ in pairs] + [job for _, job in pairs]))
        parser.error(f"there is no {min(unknown)}: choose from {known}")
    chosen: dict[Case, list[str]] = {}
    for case, job in pairs:
        if not options.only or names[case, job].intersection(options.only):
            chosen.setdefault(case, []).append(job)

    options.work.mkdir(parents=True, exist_ok=True)
    print_row(COLUMNS)
    print_row(["---"] * len(COLUMNS))
    with tempfile.TemporaryDirectory(dir=options.work) as scratch:
        models = {case.name: Bench(input_of(case, case.size, options.work), Path(scratch), {}) for case in MODELS}
        failures = sum(run_case(case, jobs, models, options) for case, jobs in chosen.items())
    sys.exit(f"{failures} job(s) failed." if failures else 0)


if __name__ == "__main__":
    main()
