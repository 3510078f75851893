"""Writes the graphs that run DMNet on a CPU. Run it after a change to `network.py`.

python -m ctc.segment.export_graphs

A graph names its weights and holds none, so one serves every model of its architecture.
"""

import io

import onnx
import torch

from ctc.segment.cpu import GRAPHS
from ctc.segment.network import ARCHITECTURES, DMNet

OPSET = 17


def export(name: str) -> onnx.ModelProto:
    network = DMNet(name).eval()
    for tensor in network.state_dict().values():
        tensor.copy_(torch.rand(tensor.shape))  # equal tensors would be merged into one
    torch.onnx.register_custom_op_symbolic("aten::asinh", lambda g, z: g.op("Asinh", z), OPSET)
    torch.onnx.export(
        network,
        (torch.zeros(1, 1, 64, 64),),
        file := io.BytesIO(),  # type: ignore[arg-type]
        dynamo=False,
        opset_version=OPSET,
        do_constant_folding=False,
        input_names=["z"],
        dynamic_axes={"z": {2: "y", 3: "x"}},
    )
    model = onnx.load_from_string(file.getvalue())
    for tensor in model.graph.initializer:
        onnx.external_data_helper.set_external_data(tensor, "given when loading")
        tensor.ClearField("raw_data")
    # The exporter's own names spell out each layer's place, and are most of the file.
    kept = {"z", *(tensor.name for tensor in model.graph.initializer), ""}
    short: dict[str, str] = {}
    for node in model.graph.node:
        node.ClearField("name")
        for names in node.input, node.output:
            names[:] = [n if n in kept else short.setdefault(n, str(len(short))) for n in names]
    model.graph.output[0].name = short[model.graph.output[0].name]
    return model


if __name__ == "__main__":
    for architecture in ARCHITECTURES:
        (GRAPHS / f"{architecture}.onnx").write_bytes(export(architecture).SerializeToString())
