"""What every command shares: messages on standard error, exit statuses and safe text."""

import argparse
import contextlib
import ctypes
import io
import logging
import os
import platform
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import NoReturn

from stx_jax.cli.interrupts import prompt_interrupts
from stx_jax.errors import TrainingError, UsageError, first_line, is_out_of_memory
from stx_jax.text.printable import LAYOUT, printable

_FLAGS = {"n": "-n", "source": "--from", "target": "--to", "styles": "--style", "labels": "--label"}


def as_flag(name: str, value: str) -> str:
    """An option as the command line spells it."""
    if name.startswith("config."):
        return f"--{name}={value}" if value else f"--{name}"
    return f"{_FLAGS.get(name, '--' + name.replace('_', '-'))} {value}".rstrip()


def for_output(text: str) -> str:
    """Byte for byte into a file or a pipe, and harmless on a terminal."""
    return printable(text, but=LAYOUT) if sys.stdout.isatty() else text


def write_output(text: str) -> None:
    """`for_output`, of text that has its own line ends."""
    sys.stdout.write(for_output(text.replace("\r\n", "\n")) if sys.stdout.isatty() else text)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return int(text)

    return whole_number


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + printable(record.getMessage(), but=LAYOUT), file=sys.stderr, flush=True)


@contextlib.contextmanager
def command() -> Iterator[None]:
    """Status 2 for a user's mistake and 1 for a fault of the machine, neither with a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    logger = logging.getLogger("stx_jax")
    logger.handlers, logger.propagate = [_Messages()], False
    logger.setLevel(logging.INFO)
    for noisy in ("absl", "jax._src.xla_bridge"):
        logging.getLogger(noisy).setLevel(logging.ERROR)
    # When a save fails, Orbax's tasks would repeat the cause for every array.
    logging.getLogger("asyncio").setLevel(logging.CRITICAL)
    sys.unraisablehook = _report_unless_orbax
    try:
        with prompt_interrupts():
            yield
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)
    except (UsageError, TrainingError) as error:
        _fail(error.spelt(as_flag), 2 if isinstance(error, UsageError) else 1)
    except Exception as error:
        if not (explanation := _explained(error)):
            raise
        _fail(*explanation)


def _report_unless_orbax(unraisable: "sys.UnraisableHookArgs") -> None:
    if str(unraisable.exc_value) != "Event loop is closed":
        sys.__unraisablehook__(unraisable)


def _explained(error: Exception) -> tuple[str, int] | None:
    """A message and a status for the faults that libraries raise under types of their own."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    modules = [type(error).__module__, *(frame.f_globals.get("__name__", "") for frame in frames)]
    if any(module.partition(".")[0] == "gcsfs" for module in modules):
        is_refusal = isinstance(error, FileNotFoundError) or "Forbidden" in str(error)
        is_refusal |= getattr(error, "code", None) in (400, 401, 403, 404)
        advice = "Check its name and your credentials" if is_refusal else "Run the command again"
        return f"The bucket failed: {first_line(error)}. {advice}.", 1 + is_refusal
    if isinstance(error, OSError):
        where = f" at {error.filename}" if error.filename else ""
        return f"{error.strerror or error}{where}. Check the path, its permissions and space.", 2
    if is_out_of_memory(error):
        return f"Out of memory ({first_line(error)}). Free some, or use smaller batches.", 2
    return None


def _fail(message: str, status: int) -> NoReturn:
    print(f"error: {printable(message, but=LAYOUT)}", file=sys.stderr)
    sys.exit(status)


def keep_compiled_code() -> None:
    """Keeps compiled programs on disk, unless the user has chosen a place for JAX's cache."""
    import jax

    from stx_jax.storage import cache_directory

    # A host that finds a program there skips a GPU's joint tuning, and the others wait for ever.
    if jax.distributed.is_initialized():
        return
    folder = cache_directory("compiled")
    with contextlib.suppress(OSError):  # a read-only home only costs time
        folder.mkdir(parents=True, exist_ok=True)
    if not jax.config.values["jax_compilation_cache_dir"] and os.access(folder, os.W_OK):
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)


def keep_freed_memory() -> None:
    """Has glibc reuse freed memory. Otherwise every CPU step maps and zeroes its buffers anew."""
    if platform.libc_ver()[0] == "glibc":
        arenas, mapped_blocks, trim_threshold = -8, -4, -1  # mallopt's parameters
        for parameter, value in ((arenas, 1), (mapped_blocks, 0), (trim_threshold, -1)):
            ctypes.CDLL(None).mallopt(parameter, value)


def split_overrides(arguments: list[str]) -> tuple[list[str], dict[str, str]]:
    """Takes out `--config.FIELD=VALUE` and `--config.FIELD VALUE`. A bare field means true."""
    others, overrides, waiting = [], {}, ""
    for argument in arguments:
        if argument.startswith("--config."):
            name, equals, value = argument.removeprefix("--config.").partition("=")
            overrides[name], waiting = (value, "") if equals else ("true", name)
        elif waiting and not argument.startswith("--"):
            overrides[waiting], waiting = argument, ""
        else:
            others.append(argument)
            waiting = ""
    return others, overrides
