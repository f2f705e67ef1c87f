"""What the arrays that pass between modules hold."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Days = NDArray[np.datetime64]
Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]  # positions in another array, or counts of them

DAY = np.timedelta64(1, "D")  # NumPy will not add a bare number to a date
