"""`make fuzz`. An input that fails is left in .fuzz/, and running with its path repeats the failure."""

import logging
import subprocess
import sys
from pathlib import Path

import atheris
import click

with atheris.instrument_imports(include=["federator"]):
    from tools.fuzz.checks import CHECKS

_HANG_SECONDS = 10


@click.command(context_settings={"show_default": True})
@click.argument("name", required=False, type=click.Choice(list(CHECKS)))
@click.argument("saved", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--seconds", default=60, type=click.IntRange(min=1), help="For each parser.")
def main(name: str | None, saved: Path | None, seconds: int) -> None:
    """Fuzz one parser, or each in turn."""
    if name is None:  # libFuzzer ends the process, so each gets its own
        command = [sys.executable, "-m", "tools.fuzz", f"--seconds={seconds}"]
        failed = [each for each in CHECKS if subprocess.run([*command, each], check=False).returncode]
        sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
    if saved:
        CHECKS[name].run(saved.read_bytes())
        return
    logging.disable(logging.WARNING)  # most inputs would earn a warning
    corpus = Path(".fuzz", name)
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(CHECKS[name].seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    print(name, flush=True)
    options = [f"-max_total_time={seconds}", f"-timeout={_HANG_SECONDS}", f"-artifact_prefix={corpus}-"]
    atheris.Setup([name, str(corpus), *options, "-verbosity=0", "-print_final_stats=1"], CHECKS[name].run)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
