"""What is wrong right now, and how to log it without any call's content."""

import logging
import traceback
from pathlib import Path

log = logging.getLogger(__name__)


class Health:
    def __init__(self) -> None:
        self.faults: dict[str, str] = {}

    def report(self, part: str, fault: str | None) -> None:
        """None means that the part is well."""
        if fault is None:
            if self.faults.pop(part, None):
                log.info("%s: recovered", part)
        elif self.faults.get(part) != fault:
            self.faults[part] = fault
            log.warning("%s: %s", part, fault)


def log_failure(what: str, error: BaseException) -> None:
    """Logs the kind and the place of an error. Its message could quote a caller."""
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    log.error("%s failed: %s at %s", what, type(error).__name__, places)


def memory_mb() -> int:
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmRSS:")[1].split()[0]) // 1024
