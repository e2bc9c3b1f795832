"""Rerun the figures that the README gives. It takes about three hours of one core."""

import subprocess
import sys
from tempfile import TemporaryDirectory

from benchmarks.common import parser

# Each figure's command. {folder} is new in each run, so that no earlier result is reused.
COMMANDS = {
    "tables": ["curves", "--parts", "tables", "--methods", "modAL, random order", "modAL",
               "random order", "qbc"],
    "text": ["curves", "--parts", "text"],
    "images": ["encoders", "--parts", "images", "--keep", "{folder}"],
    "tags": ["tags", "--parts", "curves"],
    "estimate": ["estimates", "--out", "{folder}/estimates.jsonl", "--conditions", "clean"],
    "guarantee": ["guarantee", "--parts", "cost"],
    "finding": ["finding", "sessions", "--cache", "{folder}"],
    "old-labels": ["votes", "old", "--seeds", "0", "1", "2"],
    "screen": ["screen_speed"],
    "queries": ["query_speed", "--parts", "trees"],
    "pruning": ["pruning"],
}  # fmt: skip


def main():
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", choices=COMMANDS, default=COMMANDS)
    options.add_argument("--asreview", help="a Python that has asreview and buscarpy")
    options = options.parse_args()
    failed = []
    for name in options.only:
        print(f"## {name}\n", flush=True)
        module, *words = COMMANDS[name]
        if options.asreview and module == "finding":
            words += ["--asreview", options.asreview]
        with TemporaryDirectory() as folder:
            words = [word.replace("{folder}", folder) for word in words]
            command = [sys.executable, "-m", f"benchmarks.{module}", *words, "--data", options.data]
            if subprocess.run(command, check=False).returncode:
                failed.append(name)
    if failed:
        raise SystemExit(f"These did not finish: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
