"""Trains a small ViT under Hugging Face's Trainer, on a hub data set's Parquet files.

    python examples/trainer/train.py hf://datasets/OWNER/NAME

The source may as well be a downloaded repository. For a fine-tune, make the processor and the model
with `from_pretrained`.
"""

import argparse

import stoker
import transformers
from stoker.huggingface import Trainer
from torchvision.transforms import RandomHorizontalFlip, RandomResizedCrop

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("source", help="with the splits train and validation")
parser.add_argument("--output", default="checkpoints")
parser.add_argument("--resume", action="store_true", help="from the last checkpoint")
parser.add_argument("--size", type=int, default=224)
parser.add_argument("--batch-size", type=int, default=64)
parser.add_argument("--epochs", type=int, default=3)
arguments = parser.parse_args()

processor = transformers.ViTImageProcessor(size=arguments.size)
augment = [RandomResizedCrop(arguments.size), RandomHorizontalFlip(), processor]
train = stoker.Loader(arguments.source, split="train", transform=augment)
val = stoker.Loader(arguments.source, split="validation", transform=processor)

config = transformers.ViTConfig(
    image_size=arguments.size,
    hidden_size=96,
    intermediate_size=192,
    num_hidden_layers=2,
    num_attention_heads=3,
    id2label=dict(enumerate(train.classes)),
)
settings = transformers.TrainingArguments(
    arguments.output,
    num_train_epochs=arguments.epochs,
    per_device_train_batch_size=arguments.batch_size,
    per_device_eval_batch_size=arguments.batch_size,
    learning_rate=1e-3,
)


def measure(result: transformers.EvalPrediction) -> dict[str, float]:
    is_right = result.predictions.argmax(1) == result.label_ids
    return {"accuracy": is_right.mean(), "samples": len(is_right)}


model = transformers.ViTForImageClassification(config)
trainer = Trainer(model, settings, train_dataset=train, eval_dataset=val, compute_metrics=measure)
trainer.train(resume_from_checkpoint=arguments.resume)
print("accuracy {eval_accuracy:.3f} on {eval_samples} samples".format(**trainer.evaluate()))
