"""Divides SUN RGB-D's official training frames into `fit` and `val`, keeping each room on one side."""

import re
import zlib

VAL_EVERY = 6
_PLACE = re.compile(r"sun3ddata/([^/]+)")
_DAY = re.compile(r"(20\d\d)[-_](\d\d)[-_](\d\d)")


def sequence_of(folder: str) -> str | None:
    """A name shared by the frames that may show one room: SUN3D's place, or else the day of capture.

    Days span sensors, because some rooms were taken with three at once. NYU's and B3DO's names tell nothing.
    """
    found = _PLACE.search(folder) or _DAY.search(folder)
    return "-".join(found.groups()) if found else None


def in_val(folder: str) -> bool:
    sequence = sequence_of(folder)
    return sequence is not None and zlib.crc32(sequence.encode()) % VAL_EVERY == 0
