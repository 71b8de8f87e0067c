"""Writes the files in this folder. It needs numpy and ml_dtypes; the tests need neither."""

from pathlib import Path

import ml_dtypes
import numpy as np

HERE = Path(__file__).parent
counting = np.arange(6).reshape(2, 3)
arrays = {
    "float32": counting.astype(np.float32),
    "float16": counting.astype(np.float16),
    "big_endian": counting.astype(">i4"),
    "column_major": np.asfortranarray(np.arange(24, dtype=np.int16).reshape(2, 3, 4)),
    "bfloat16": counting.astype(ml_dtypes.bfloat16),
    "e4m3": counting.astype(ml_dtypes.float8_e4m3fn),
    "e5m2": counting.astype(ml_dtypes.float8_e5m2),
    "bool": np.array([False, True]),
    "scalar": np.float64(0),
    "complex": counting.astype(np.complex64),
    "records": np.zeros(6, dtype=[("x", "<f4")]),
}
for name, array in arrays.items():
    np.save(HERE / name, array)
with open(HERE / "version3.npy", "wb") as file:
    np.lib.format.write_array(file, counting.astype(np.uint64), version=(3, 0))
np.savez(HERE / "archive", x=counting)
