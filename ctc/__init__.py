"""Cell segmentation and lineage tracking with DMNet and M2Track.

`__init__.pyi` lists the public names. Each is imported on first use, so that scoring does not
wait for torch.
"""

from typing import NoReturn

import lazy_loader

from ctc.errors import InputError

__version__ = "0.1.0"

_import_name, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
_TORCH_PACKAGES = {"torch", "torchvision", "timm", "segmentation_models_pytorch"}


def __getattr__(name: str) -> object:
    try:
        return _import_name(name)
    except ModuleNotFoundError as error:
        if name == "train_model" and error.name in _TORCH_PACKAGES:
            return _train_without_torch
        raise


def _train_without_torch(*_: object, **__: object) -> NoReturn:
    raise InputError(
        "training needs PyTorch, which is not installed here; install it, or train on another "
        "computer and give the model folder to --model here"
    )
