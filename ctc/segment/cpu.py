"""Runs DMNet on ONNX Runtime, which starts and computes faster on a CPU than torch does."""

import os
from pathlib import Path

import numpy as np

from ctc.errors import InputError
from ctc.parallel import CORES
from ctc.segment.weights import misfit, read_weights

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or it reports to its makers; it is read on import
import onnxruntime

GRAPHS = Path(__file__).with_name("graphs")  # without weights; see export_graphs.py
# ONNX Runtime tells its failures apart only in words.
NO_MEMORY = ("failed to allocate", "bad_alloc", "bad allocation")
MISFIT = ("initializer", "replacement tensor", "given when loading")


class CpuNetwork:
    """Takes a plane of z-scores and gives its streams, on any number of threads."""

    def __init__(self, architecture: str, weights: Path, threads: int = CORES) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 4
        # Idle threads would otherwise hold on to cores that other frames can use.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        arrays = {name: array for name, array in read_weights(weights).items() if array.ndim}
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in arrays.values()]
        options.add_external_initializers([*arrays], values)
        try:
            self._session = onnxruntime.InferenceSession(
                GRAPHS / f"{architecture}.onnx", options, ["CPUExecutionProvider"]
            )
        except Exception as error:  # its exceptions share no other base
            if _says(error, MISFIT):
                raise misfit(weights) from error
            if _says(error, NO_MEMORY):
                raise InputError("there is too little free memory to load the network") from error
            raise

    def __call__(self, z: np.ndarray) -> np.ndarray:
        try:
            return self._session.run(None, {"z": z[None, None]})[0][0]
        except Exception as error:
            if _says(error, NO_MEMORY):
                raise MemoryError from error
            raise


def _says(error: Exception, phrases: tuple[str, ...]) -> bool:
    return any(phrase in str(error).lower() for phrase in phrases)
