"""The trunk of the paper's network, and of its narrower forms."""

from dataclasses import dataclass

from torch import nn


@dataclass(frozen=True)
class HRNet:
    name: str  # timm's
    options: dict[str, int]  # where it departs from timm's
    decoder: tuple[int, int, int, int]
    imagenet: str  # timm's name for a pretrained HRNet that is at least as wide and deep

    def __call__(self, streams: int) -> nn.Module:
        """Decodes to half size. Each pixel there predicts its four full-size ones."""
        # These take seconds to import, and `swift` needs neither.
        from segmentation_models_pytorch.decoders.unet.decoder import UnetDecoder
        from segmentation_models_pytorch.encoders import get_encoder

        encoder = get_encoder(f"tu-{self.name}", in_channels=1, feature_location="", **self.options)
        widths = [*encoder.out_channels]
        widths[1] = encoder.model.conv1.out_channels  # timm reports 64 whatever the stem's width
        return nn.Sequential(
            encoder,
            UnetDecoder(widths, self.decoder, n_blocks=4),
            nn.Conv2d(self.decoder[-1], 4 * streams, 3, padding=1),
            nn.PixelShuffle(2),
        )


WIDE = HRNet("hrnet_w32", {}, (256, 128, 64, 32), "hrnet_w32.ms_in1k")
NARROW = HRNet("hrnet_w18_small", {"stem_width": 32}, (64, 48, 32, 16), "hrnet_w18.ms_aug_in1k")
