"""Runs DMNet on ONNX Runtime, which starts and computes faster on a CPU than torch does."""

import os
from pathlib import Path

import numpy as np

from ctc.cores import cores
from ctc.errors import InputError
from ctc.segment.bytewise import BytewiseGraph
from ctc.segment.layers import GRAPHS
from ctc.segment.weights import RANGES, misfit, read_weights

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or it reports to its makers; it is read on import
import onnxruntime

# ONNX Runtime tells its failures apart only in words.
NO_MEMORY = ("failed to allocate", "bad_alloc", "bad allocation")
MISFIT = ("initializer", "replacement tensor", "given when loading")


class CpuNetwork:
    """Takes a plane of z-scores and gives its streams, on any number of threads."""

    def __init__(self, architecture: str, weights: Path, threads: int | None = None) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads or cores(), 4
        # Idle threads would otherwise hold on to cores that other frames can use.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        graph, arrays = _graph_and_constants(architecture, weights)
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in arrays.values()]
        options.add_external_initializers([*arrays], values)
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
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


def _graph_and_constants(architecture: str, path: Path) -> tuple[Path, dict[str, np.ndarray]]:
    """In bytes, if the weights come with their layers' ranges."""
    weights = {name: array for name, array in read_weights(path).items() if array.ndim}
    if not any(name.startswith(RANGES) for name in weights):
        return GRAPHS / f"{architecture}.onnx", weights
    if not (graph := GRAPHS / f"{architecture}-bytes.onnx").exists():
        raise misfit(path)
    # Bytes cannot hold a NaN, which would otherwise show in the streams.
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise InputError(f"{path}: some of these weights are not finite")
    try:
        return graph, BytewiseGraph(architecture, weights).constants
    except (KeyError, ValueError, IndexError) as error:
        raise misfit(path) from error


def _says(error: Exception, phrases: tuple[str, ...]) -> bool:
    return any(phrase in str(error).lower() for phrase in phrases)
