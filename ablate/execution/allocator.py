"""Keep freed memory in a worker. glibc would give large blocks back, and each step would fault them in anew."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h
LARGEST_KEPT_BLOCK = 32 * 2**20  # the most that glibc takes
MOST_KEPT_BYTES = 128 * 2**20


def keep_freed_memory() -> None:
    """It cannot be undone, so it is only for processes that are our own."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT_BLOCK)
        mallopt(M_TRIM_THRESHOLD, MOST_KEPT_BYTES)
