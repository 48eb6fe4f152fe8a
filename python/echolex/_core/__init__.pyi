import numpy as np
from numpy.typing import NDArray

from . import align as align
from . import graph as graph
from . import kdr as kdr
from . import neural as neural
from . import score as score
from . import signal as signal
from . import words as words

__all__ = ["__version__", "align", "crc32", "graph", "kdr", "neural", "score", "signal", "words"]

__version__: str

def crc32(bytes: NDArray[np.uint8], before: int) -> int: ...
