"""Hugging Face `datasets`: fixed copies with `map`, and fresh draws at every read with `set_transform`."""

import numpy as np
from datasets import Dataset

from ablate.augment import Batch, Compose, Gain, Noise, Speed, pad

RATE = 8000
augment = Compose([Speed(), Noise(snr_db=(5, 20)), Gain()], seed=0)


def load_clips():
    """Stands in for your data set. Of an Audio column, take each row's `audio["array"]`."""
    clips = [0.1 * np.sin(np.arange(2000 + 100 * row) * (0.2 + row % 4 / 10)) for row in range(16)]
    return Dataset.from_dict({"audio": clips, "label": [row % 4 for row in range(16)]})


def fixed_copy(rows, indices, view):
    """The ids and the view decide the draws, so neither the batch size nor `num_proc` changes the result."""
    audio, lengths = pad(rows["audio"])
    out = augment(Batch(audio, RATE, lengths, ids=indices, epoch=0, view=view))
    clips = [out.unpadded(row).numpy() for row in range(len(out))]
    return {"audio": clips, "snr_db": out.draws["noise"]["snr_db"]}


def afresh(rows):
    """The clips come as lists of floats, and go back as such."""
    return rows | {"audio": augment(rows["audio"], sample_rate=RATE)}


if __name__ == "__main__":
    clips = load_clips()
    copies = [clips.map(fixed_copy, batched=True, with_indices=True, fn_kwargs={"view": view}) for view in (0, 1)]
    print("the first clip's SNR in each copy:", [round(copy[0]["snr_db"], 1) for copy in copies])

    clips.set_transform(afresh)  # on the training split only
    print("its samples in three reads:", [len(clips[0]["audio"]) for _ in range(3)])
