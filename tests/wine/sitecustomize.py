"""Under Wine, each process of the tests starts here, to make up for two ways it is not Windows."""

import _winapi
import time

# Wine lacks the call that shutil prefers for copying a file.
vars(_winapi).pop("CopyFile2", None)


def ticking_time():
    """Windows's clock ticks 64 times a second. Dask's scheduler waits for ever on a finer one."""
    return int(time.time_ns() * 64e-9) / 64


time.time = ticking_time
