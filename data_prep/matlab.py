"""MATLAB's files."""

import io
from typing import Any

import scipy.io


def read_variables(content: bytes, *, simplify: bool) -> dict[str, Any]:
    """`simplify` turns structs into dicts and drops axes of length one."""
    try:
        variables = scipy.io.loadmat(io.BytesIO(content), simplify_cells=simplify)
    except Exception as error:  # SciPy raises a dozen kinds for a damaged file.
        raise ValueError(f"not a whole MATLAB file ({error}); download it again") from None
    return {name: value for name, value in variables.items() if not name.startswith("__")}
