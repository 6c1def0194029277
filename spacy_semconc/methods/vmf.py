"""The von Mises-Fisher mathematics of Nagata, Takamura, Otani and Kawasaki.

`l2` is the squared length of the mean of a word's unit vectors. Equation numbers are those
of their "Semantic change detection based on semantic concentration" (see docs/method.md).
"""

import numpy as np

# Sums are kept in fp32, so a length closer to 1 than this cannot be told from 1.
L2_MARGIN = 1e-6


def unit_vectors(vectors: np.ndarray) -> np.ndarray:
    """Scale an array or tensor to length 1 along the last axis, in place. Zeros stay zero."""
    lengths = (vectors[..., None, :] @ vectors[..., None])[..., 0] ** 0.5
    vectors /= lengths + (lengths == 0)
    return vectors


def _bounded(l2: np.ndarray) -> np.ndarray:
    return np.clip(l2, L2_MARGIN, 1 - L2_MARGIN)


def kappa(l2: np.ndarray, width: int) -> np.ndarray:
    """Concentration, eq. 3: l (d - l^2) / (1 - l^2). The higher, the narrower the meaning."""
    l2 = _bounded(l2)
    return np.sqrt(l2) * (width - l2) / (1 - l2)


def log_concentration(l2: np.ndarray) -> np.ndarray:
    """log(l / (1 - l^2)): log kappa less a constant, when d is much greater than l^2."""
    l2 = _bounded(l2)
    return np.log(l2) / 2 - np.log1p(-l2)


def change_score(l2_source: np.ndarray, l2_target: np.ndarray) -> np.ndarray:
    """log(kappa_target / kappa_source), eq. 4. Negative means broader in the target."""
    return log_concentration(l2_target) - log_concentration(l2_source)


def typical_direction(mean_here: np.ndarray, mean_there: np.ndarray) -> np.ndarray:
    """Eq. 6: uses that point this way are common here and rare there."""
    here, there = (mean / (1 - _bounded(mean @ mean)) for mean in (mean_here, mean_there))
    return here - there
