"""Constant-velocity Kalman filters for all tracks at once."""

import numpy as np

from ctc.keys import rows_of

SETTLED = 12  # updates, after which the gain no longer changes


def kalman_gains(jitter: float, max_lapse: int) -> np.ndarray:
    """`gains[updates so far, frames since the last]` is the gain for position and for velocity.

    A filter's covariance does not depend on what it measures, so one table serves every track
    and axis. The unit is the variance of a track's second differences, of which the share
    `jitter` is measurement noise (6 R) and the rest acceleration (Q).

    The tests hold it to filterpy, which takes as long to import as the rest of `link`.
    """
    motion = np.array([[1.0, 1], [0, 1]])
    noise, acceleration = jitter / 6, (1 - jitter) * np.ones((2, 2))
    covariance = np.diag([noise, 0.5])
    gains = np.zeros((SETTLED + 1, max_lapse + 1, 2))
    for updates in range(SETTLED + 1):
        ahead = covariance
        for lapse in range(1, max_lapse + 1):
            ahead = motion @ ahead @ motion.T + acceleration
            gains[updates, lapse] = ahead[:, 0] / (ahead[0, 0] + noise)
            if lapse == 1:
                covariance = ahead - np.outer(gains[updates, 1], ahead[0])
    return gains


class Filters:
    """The state of each track, stored under its latest detection."""

    def __init__(self, positions: np.ndarray, jitter: float, max_lapse: int) -> None:
        self._gains = kalman_gains(jitter, max_lapse)
        self._measured = positions
        self.position = positions.copy()
        self.velocity = np.zeros_like(positions)
        self.updates = np.zeros(len(positions), int)

    def predict(self, latest: np.ndarray, lapse: np.ndarray) -> np.ndarray:
        return rows_of(self.position, latest) + rows_of(self.velocity, latest) * lapse[:, None]

    def update(self, latest: np.ndarray, lapse: np.ndarray, found: np.ndarray) -> None:
        """The tracks that end in `latest` go on in the detections `found`, `lapse` frames later."""
        predicted = self.predict(latest, lapse)
        surprise = self._measured[found] - predicted
        gain = self._gains[self.updates[latest], lapse]
        self.position[found] = predicted + gain[:, :1] * surprise
        self.velocity[found] = self.velocity[latest] + gain[:, 1:] * surprise
        self.updates[found] = np.minimum(self.updates[latest] + 1, SETTLED)
