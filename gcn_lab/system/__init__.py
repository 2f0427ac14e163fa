"""What is asked of the computer: threads, worker processes, memory and files."""

from .memory import total_memory
from .processes import end_with, worker
from .threads import CORES, paced
from .writing import check_writable, write_file

__all__ = ["CORES", "check_writable", "end_with", "paced", "total_memory", "worker", "write_file"]
