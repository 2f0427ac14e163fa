"""How much memory there is. In a container that is its limit, of which psutil knows nothing."""

from __future__ import annotations

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil


class Limit(NamedTuple):
    """A Linux control group's limit, with the file and the statistics that say how much of it is taken."""

    size: int
    usage: Path
    cached: str  # the statistic for files held in memory, which give way when it is needed


@cache
def container_limit(root: Path = Path("/")) -> Limit | None:
    """The tightest of this process's groups and their parents, in either version of cgroups."""
    versions = {
        "": ("sys/fs/cgroup", "memory.max", "memory.current", "file"),
        "memory": ("sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_cache"),
    }
    limits, listing = [], root / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else []:
        _, controller, path = line.split(":", 2)
        if controller in versions:
            mount, limit, usage, cached = versions[controller]
            group = Path(path.lstrip("/"))
            for folder in (root / mount / each for each in (group, *group.parents)):
                with suppress(OSError, ValueError):  # not mounted, or "max"
                    limits.append(Limit(int((folder / limit).read_text()), folder / usage, cached))
    return min(limits, default=None)


def total_memory() -> int:
    """In bytes."""
    limit, total = container_limit(), psutil.virtual_memory().total
    return min(total, limit.size) if limit else total


def free_memory() -> int:
    limit, memory = container_limit(), psutil.virtual_memory()
    if limit is None or limit.size >= memory.total:
        return memory.available
    taken = 0
    with suppress(OSError):  # some sandboxes give only the limit
        taken = int(limit.usage.read_text())
        statistics = dict(line.split() for line in limit.usage.with_name("memory.stat").read_text().splitlines())
        taken -= int(statistics.get(limit.cached, 0))
    return min(memory.available, limit.size - taken)
