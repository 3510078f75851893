"""Starts the trunks from HRNet's ImageNet weights, which are downloaded once."""

import timm

from ctc.errors import InputError
from ctc.segment.network import DMNet


def load_imagenet(network: DMNet) -> None:
    """A narrower layer takes the leading channels of its namesake."""
    name = network.architecture.imagenet
    try:
        source = timm.create_model(name, pretrained=True, in_chans=1).state_dict()
    except Exception as error:  # the hub's client has many
        raise InputError(f"could not download timm/{name} from huggingface.co ({error})") from error
    for key, tensor in network.state_dict().items():
        _, in_hrnet, own_name = key.partition(".model.")
        if in_hrnet:
            tensor.copy_(source[own_name][tuple(map(slice, tensor.shape))])
