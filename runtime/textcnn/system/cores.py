"""How many cores this process may really use."""

import math
import os
from contextlib import suppress
from pathlib import Path


def usable_cores(
    cgroups: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")
) -> int:
    """Count them, a container's CPU limit included."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [allowed or 1]
    for group in _own_groups(membership):
        version_2 = [cgroups / group / "cpu.max"]
        version_1 = [cgroups / "cpu" / group / f"cpu.cfs_{name}_us" for name in ("quota", "period")]
        for files in (version_2, version_1):
            with suppress(OSError, ValueError):  # no such file, or "max"
                quota, period = map(int, " ".join(file.read_text() for file in files).split())
                limits += [math.ceil(quota / period)] if quota > 0 else []
    return min(limits)


def _own_groups(membership: Path) -> list[Path]:
    """List this process's control groups, and all those above them."""
    groups = [Path()]
    with suppress(OSError):
        for line in membership.read_text().splitlines():
            own = Path(line.split(":", 2)[2].lstrip("/"))
            groups += [own, *own.parents]
    return groups
