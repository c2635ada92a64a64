"""Principal components, and the one rule for which of them are real and which are rounding.

Each column has a *floor*: the variance that rounding alone could give it. A direction is real if
it varies more than the floors of its columns allow. A floor grows with its column's values, so
the rank does not depend on the columns' units. The one exception is ``dead_units``.
"""

from dataclasses import dataclass

import numpy as np

from whitebook.common import Array

# Less than this share of the largest variance is lost in the arithmetic that made the vectors.
RANK_THRESHOLD = 1e-10
# ``eigen`` may be wrong by this share of the largest eigenvalue.
EIGEN_ERROR = 1e-14
# A column whose deviation is within this many rounding steps is constant.
CONSTANT_STEPS = 2
# At most one column in this many is dead, and it varies this many times less than the rest.
DEAD_ONE_IN, DEAD_RATIO = 50, 1e6


@dataclass(frozen=True)
class Principal:
    """The principal components of a covariance, largest first, with the real ones leading."""

    values: Array  # (d,) variances
    vectors: Array  # (d, d) orthonormal directions, as columns
    white: Array  # (d, rank) maps centred vectors to their real components, each of variance 1

    @property
    def rank(self) -> int:
        """How many directions vary by more than rounding."""
        return int(self.white.shape[1])


def eigen(symmetric: Array) -> tuple[Array, Array]:
    """Eigenvalues, largest first, and eigenvectors as columns with a positive diagonal."""
    values, vectors = np.linalg.eigh(symmetric)
    values, vectors = np.maximum(values[::-1], 0), vectors[:, ::-1]
    return values, vectors * diagonal_signs(vectors)


def diagonal_signs(matrix: Array) -> Array:
    """What to multiply the columns by, to leave no negative number on the diagonal."""
    return np.where(np.diag(matrix) < 0, -1, 1)


def rank(eigenvalues: Array) -> int:
    """How many eigenvalues are not lost beside the largest.

    This knows nothing of units or precision. For a set of vectors, use ``Moments.rank``.
    """
    return int(np.count_nonzero(eigenvalues > RANK_THRESHOLD * eigenvalues.max()))


def unit_scales(covariance: Array, steps: Array) -> Array:
    """One over each column's deviation; 0 for a column that is constant but for rounding."""
    deviations = np.sqrt(np.diag(covariance).clip(0))
    varies = deviations > CONSTANT_STEPS * steps
    return np.divide(1, deviations, out=np.zeros(len(steps)), where=varies)


def dead_units(deviations: Array) -> Array:
    """Which few columns of a wide vector are vanishingly small beside all the rest.

    Training can switch an output off: MiniLM has three with deviations of 1e-9 to 1e-33, beside
    0.05. Those are not measured in other units, and whitening should not bring them back.
    """
    rising = np.sort(deviations[deviations > 0])
    if not len(rising):
        return np.zeros(len(deviations), bool)
    smallest_ordinary = rising[len(rising) // DEAD_ONE_IN]
    return deviations < smallest_ordinary / DEAD_RATIO


def decompose(covariance: Array, steps: Array, count: int, dead: Array | None = None) -> Principal:
    """The components of a (d, d) covariance of ``count`` vectors.

    ``steps`` (d,) is the gap between one number and the next that each column could hold.
    Columns that are marked in ``dead`` (d,) count as constant.
    """
    d = len(covariance)
    scales = unit_scales(covariance, steps)
    if dead is not None:
        scales[dead] = 0
    varies = scales > 0
    if not varies.any():
        return Principal(np.zeros(d), np.eye(d), np.zeros((d, 0)))
    if not varies.all():
        covariance = covariance * np.outer(varies, varies)
    floors = _floors(covariance, scales, steps, count)

    values, vectors = eigen(covariance)
    kept = _count_real(covariance, floors, values)
    # ``eigen`` sorts by size, so it can lose a small column beneath a large one, or its rounding.
    lost = kept > rank(values)
    rounding_leads = (values[:kept] <= floors @ np.square(vectors[:, :kept])).any()
    if lost or rounding_leads:
        return _decompose_uneven(covariance, floors)
    vectors[~varies, :kept] = 0  # exactly, or a later fit would take the remainder for a column
    return Principal(values, vectors, vectors[:, :kept] / np.sqrt(values[:kept]))


def _floors(covariance: Array, scales: Array, steps: Array, count: int) -> Array:
    """The variance that is only noise, for each column; 0 for a constant column."""
    # Rounding errs by half a step at most. A sample's noise is larger by chance in some
    # directions, by up to the factor of Marchenko and Pastur.
    chance = 1 + np.sqrt(len(covariance) / count)
    rounding = np.square(chance * steps / 2, out=np.zeros(len(steps)), where=scales > 0)
    # The correlation matrix's norm stands for its largest eigenvalue, and is cheaper.
    largest = np.linalg.norm(covariance * scales * scales[:, None])
    return rounding + RANK_THRESHOLD * largest * np.diag(covariance)


def _in_floors(covariance: Array, floors: Array) -> tuple[Array, Array]:
    """The covariance in units that make each floor 1, and the columns' factors that give it."""
    factors = np.divide(1, np.sqrt(floors), out=np.zeros(len(floors)), where=floors > 0)
    return covariance * factors * factors[:, None], factors


def _count_real(covariance: Array, floors: Array, values: Array) -> int:
    """How many directions rise above the floors. Mostly the eigenvalues settle that."""
    surely = np.count_nonzero(values > floors.max())
    possibly = np.count_nonzero(values + EIGEN_ERROR * values[0] > floors[floors > 0].min())
    if surely == possibly:
        return int(surely)
    levelled, _ = _in_floors(covariance, floors)
    return int(np.count_nonzero(np.linalg.eigvalsh(levelled) > 1))


def _decompose_uneven(covariance: Array, floors: Array) -> Principal:
    """For columns of very different sizes: whiten in level units, then turn to the components."""
    from scipy.linalg.lapack import dgejsv

    levelled, factors = _in_floors(covariance, floors)
    heights, directions = eigen(levelled)
    real = heights > 1
    white = factors[:, None] * directions[:, real] / np.sqrt(heights[real])
    root = np.sqrt(floors)[:, None] * directions[:, real] * np.sqrt(heights[real])

    # root @ root.T is the covariance without its noise, so the SVD of root gives the components.
    # Jacobi's is slow, but finds small singular values as accurately as large ones. The options
    # are: rows of any sizes, all d left vectors, and no cutting or nudging of tiny numbers.
    d = len(covariance)
    room = 2 * d * (d + 4)
    singular, vectors, turn, *_, failed = dgejsv(root, joba=2, jobu=1, jobr=0, jobp=0, lwork=room)
    if failed:
        raise np.linalg.LinAlgError("the principal components did not converge")
    kept, signs = len(singular), diagonal_signs(vectors)
    values = np.zeros(d)
    values[:kept] = np.square(singular)
    return Principal(values, vectors * signs, white @ turn * signs[:kept])
