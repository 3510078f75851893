"""Writes the graphs that run DMNet on a CPU, after a change to `network.py` or `bytewise.py`.

python -m ctc.segment.export_graphs

A graph names its weights and holds none, so one serves every model of its architecture.
"""

import io
import json

import onnx
import torch
from onnx import helper, numpy_helper

from ctc.segment.bytewise import BytewiseGraph
from ctc.segment.layers import GRAPHS, Layer, layers_file
from ctc.segment.network import ARCHITECTURES, DMNet
from ctc.segment.ranges import measured_ranges

OPSET = 17
KINDS: dict = {
    "Asinh": "input",
    "Conv": "convolve",
    "Add": "add",
    "Concat": "stack",
    "Resize": "enlarge",
}


def float_graph(network: DMNet) -> onnx.ModelProto:
    for tensor in network.eval().state_dict().values():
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
    # The exporter's own names spell out each layer's place, and are most of the file.
    kept = {"z", *(tensor.name for tensor in model.graph.initializer), ""}
    short: dict[str, str] = {}
    for node in model.graph.node:
        node.ClearField("name")
        for names in node.input, node.output:
            names[:] = [n if n in kept else short.setdefault(n, str(len(short))) for n in names]
    model.graph.output[0].name = short[model.graph.output[0].name]
    return model


def layers_of(graph: onnx.GraphProto) -> list[Layer]:
    layers: list[Layer] = []
    places: dict[str, int] = {}
    for node in graph.node:
        inputs = [places[name] for name in node.input if name in places]
        options = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        owner = node.input[1].removesuffix(".weight") if len(node.input) > 1 else ""
        if node.op_type == "Constant":
            constant = numpy_helper.to_array(options["value"])
        elif node.op_type in ("BatchNormalization", "Relu"):
            change: dict = {"norm": owner} if owner else {"has_relu": True}
            layers[inputs[0]] = layers[inputs[0]]._replace(**change)
            places[node.output[0]] = inputs[0]
        elif node.op_type in KINDS and (inputs or node.op_type == "Asinh"):
            layer = Layer(KINDS[node.op_type], inputs)
            if layer.kind == "convolve":
                layer = layer._replace(factor=options["strides"][0], convolution=owner)
            if layer.kind == "enlarge":  # the decoder's are given a size, which is twice the last
                layer = layer._replace(factor=int(constant[-1]) if node.input[2] else 2)
            places[node.output[0]] = len(layers)
            layers.append(layer)
    return layers


def bytewise_graph(network: DMNet) -> onnx.ModelProto:
    tensors = network.state_dict() | measured_ranges(network, [torch.ones(32, 32)])
    graph = BytewiseGraph(network.name, {name: tensor.numpy() for name, tensor in tensors.items()})
    nodes = []
    for operator, inputs, output, options in graph.nodes:
        domain, _, operator = operator.rpartition(":")
        nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **options))
    z, streams = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in ("z", output)
    )
    constants = [numpy_helper.from_array(value, name) for name, value in graph.constants.items()]
    return helper.make_model(
        helper.make_graph(nodes, "DMNet", [z], [streams], constants),
        opset_imports=[helper.make_opsetid("", OPSET), helper.make_opsetid("com.microsoft", 1)],
        ir_version=8,
    )


def write(model: onnx.ModelProto, name: str) -> None:
    for tensor in model.graph.initializer:
        onnx.external_data_helper.set_external_data(tensor, "given when loading")
        tensor.ClearField("raw_data")
    (GRAPHS / f"{name}.onnx").write_bytes(model.SerializeToString())


def main() -> None:
    for name in ARCHITECTURES:
        write(model := float_graph(network := DMNet(name)), name)
        if network.runs_in_bytes:
            rows = ",\n".join(map(json.dumps, layers_of(model.graph)))
            layers_file(name).write_text(f"[\n{rows}\n]\n", "utf-8")
            write(bytewise_graph(DMNet(name)), f"{name}-bytes")


if __name__ == "__main__":
    main()
