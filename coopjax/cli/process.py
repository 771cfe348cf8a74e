"""Settings for the whole process, which a command may change and a library must not."""

import ctypes
import platform

from coopjax.files import cache_dir

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def keep_freed_memory() -> None:
    """XLA frees a step's scratch memory, and glibc would have the kernel zero it anew, page by page, each step."""
    if platform.libc_ver()[0] == "glibc":
        for option, value in [(_M_TRIM_THRESHOLD, -1), (_M_MMAP_MAX, 0), (_M_ARENA_MAX, 1)]:
            ctypes.CDLL(None).mallopt(option, value)


def tune_process() -> None:
    keep_freed_memory()
    import jax

    if jax.config.values["jax_compilation_cache_dir"] is None:
        jax.config.update("jax_compilation_cache_dir", str(cache_dir("compiled")))
        jax.config.update("jax_compilation_cache_max_size", 2 * 10**9)
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)
