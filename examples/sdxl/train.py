"""Trains a tiny UNet of SDXL's design on bucketed batches, captions and size conditioning.

    python examples/sdxl/train.py my_lora/ --format kohya

It needs torch and diffusers, and downloads nothing: pooling stands in for the VAE, and an embedding
of bytes for the text encoders. For a real fine-tune, put the pretrained three in their place.
"""

import argparse

import stoker
import torch
from diffusers import DDPMScheduler, UNet2DConditionModel
from torch.nn import functional

VAE_SCALE = 8
TOKENS = 77
TEXT_WIDTH = 32
TIME_ID_WIDTH = 8
TIME_IDS = 6


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", help="images with .txt captions beside them, or shards")
    parser.add_argument("--format", help="kohya, for repeats from folder names")
    parser.add_argument("--buckets", default="1024")
    parser.add_argument("--batch-size", type=int, default=4)
    parser.add_argument("--epochs", type=int, default=3)
    return parser.parse_args()


def make_unet() -> UNet2DConditionModel:
    return UNet2DConditionModel(
        in_channels=3,
        out_channels=3,
        block_out_channels=(16, 16, 32),
        down_block_types=("DownBlock2D", "DownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "UpBlock2D", "UpBlock2D"),
        layers_per_block=1,
        norm_num_groups=4,
        attention_head_dim=2,
        cross_attention_dim=TEXT_WIDTH,
        addition_embed_type="text_time",
        addition_time_embed_dim=TIME_ID_WIDTH,
        projection_class_embeddings_input_dim=TEXT_WIDTH + TIME_IDS * TIME_ID_WIDTH,
    )


def tokenize(captions: list[str]) -> torch.Tensor:
    return torch.tensor([list(text.encode()[:TOKENS].ljust(TOKENS, b"\0")) for text in captions])


def time_ids(batch: stoker.Batch) -> torch.Tensor:
    """SDXL's six numbers for each row: the original size, the crop's corner and the target size."""
    target = torch.tensor(batch["image"].shape[-2:]).expand(len(batch["valid"]), 2)
    return torch.cat([batch["original_size"], batch["offset"], target], dim=1).float()


def main() -> None:
    arguments = parse_arguments()
    torch.manual_seed(0)
    loader = stoker.Loader(
        arguments.source,
        arguments.batch_size,
        preset="sdxl",
        format=arguments.format,
        buckets=arguments.buckets,
        framework="torch",
    )
    unet, embedding = make_unet(), torch.nn.Embedding(256, TEXT_WIDTH)
    scheduler = DDPMScheduler(beta_start=0.00085, beta_end=0.012, beta_schedule="scaled_linear")
    optimizer = torch.optim.AdamW([*unet.parameters(), *embedding.parameters()], lr=2e-3)
    for epoch in range(arguments.epochs):
        losses, shapes = [], set()
        for batch in loader:
            latents = functional.avg_pool2d(batch["image"], VAE_SCALE)
            text = embedding(tokenize(batch["txt"]))
            noise = torch.randn_like(latents)
            times = torch.randint(len(scheduler), (len(latents),))
            predicted = unet(
                scheduler.add_noise(latents, noise, times),
                times,
                encoder_hidden_states=text,
                added_cond_kwargs={"text_embeds": text.mean(1), "time_ids": time_ids(batch)},
            ).sample
            row_losses = (predicted - noise).square().mean((1, 2, 3))
            (row_losses * batch["valid"]).mean().backward()
            optimizer.step()
            optimizer.zero_grad()
            losses += row_losses[batch["valid"]].tolist()
            shapes.add("{}x{}".format(*batch["image"].shape[-2:]))
        loss = sum(losses) / len(losses)
        print(f"epoch {epoch}: {len(losses)} samples, loss {loss:.3f}, in", *sorted(shapes))


if __name__ == "__main__":
    main()
