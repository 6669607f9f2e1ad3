"""How many planted copies are found, how many of a corpus's own clips are joined, and what the search costs."""

import argparse
import os
import tempfile
import time
from collections import Counter
from pathlib import Path

import av
import numpy as np
import soundfile
import soxr

from ablate.data import load_files
from ablate.data.audio.files import decode
from ablate.data.audio.folder import audio_files
from ablate.data.loading import pipeline
from ablate.data.splits.copies import find_copies

# Each copy's suffix, gain and sample rate, and its lossy codec with a bit rate.
CHANGES = {
    "half the level": ("wav", 0.5, None, None),
    "at 8 kHz": ("wav", 1, 8000, None),
    "at 44.1 kHz": ("caf", 0.8, 44_100, None),
    "MP3, 32 kbit/s": ("mp3", 1, 16_000, ("libmp3lame", 32_000)),
    "MP3, 128 kbit/s": ("mp3", 0.5, 44_100, ("libmp3lame", 128_000)),
    "AAC in 3GP": ("3gp", 1, 16_000, ("aac", 32_000)),
    "bare AAC": ("aac", 1, 44_100, ("aac", 64_000)),
    "Opus, 24 kbit/s": ("opus", 1, 48_000, ("libopus", 24_000)),
    "Vorbis": ("ogg", 1, None, None),
    "GSM": ("wav", 1, 8000, None),
}


def planted(audio: np.ndarray, rate: int, change: str, folder: Path) -> np.ndarray:
    suffix, gain, new_rate, codec = CHANGES[change]
    path, new_rate = folder / f"copy.{suffix}", new_rate or rate
    samples = np.clip(gain * soxr.resample(audio, rate, new_rate), -1, 1)
    if codec is None:
        soundfile.write(path, samples, new_rate, "GSM610" if change == "GSM" else None)
        return decode(path, rate)
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec[0], new_rate, layout="mono", bit_rate=codec[1])
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate, frame.pts = new_rate, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return decode(path, rate)


def originals_of(clips: list[np.ndarray], rate: int) -> list[int]:
    return find_copies(clips.__getitem__, [str(hash(clip.tobytes())) * bool(clip.any()) for clip in clips], rate)


def first_load(files: list[Path], folder: Path) -> tuple[int, float]:
    """The corpus's sample rate, and what the search adds to the CPU time of loading it."""
    searches = []

    def timed(*arguments: object) -> list[int]:
        start, originals = time.process_time(), find_copies(*arguments)
        searches.append(time.process_time() - start)
        return originals

    pipeline.find_copies = timed
    (folder / "clips.tsv").write_text("path\tlabel\n" + "".join(f"{f}\t{n % 2}\n" for n, f in enumerate(files)))
    start, corpus = time.process_time(), load_files(folder / "clips.tsv", kind="label")
    return corpus.sample_rate, searches[0] / (time.process_time() - start - searches[0])


def measure(corpus: Path, each: int, folder: Path) -> Counter[str]:
    """Print the corpus's row, and return the copies that were found after each change."""
    files = audio_files(corpus.absolute())
    rate, added = first_load(files, folder)
    clips = list({clip.tobytes(): clip for file in files if (clip := decode(file, rate)).any()}.values())
    count, sources = len(clips), np.random.default_rng(0).permutation(len(clips))[: each * len(CHANGES)]
    changes = [list(CHANGES)[place % len(CHANGES)] for place in range(len(sources))]
    clips += [planted(clips[row], rate, change, folder) for row, change in zip(sources, changes, strict=True)]
    originals = originals_of(clips, rate)
    joined = sum(size for size in Counter(originals[:count]).values() if size > 1)
    pairs = zip(changes, sources, originals[count:], strict=True)
    found = Counter(change for change, row, original in pairs if original == originals[row])
    usual = (found.total() - found["GSM"]) / (len(sources) - each)
    print(f"| {corpus.name} | {count:,} | {usual:.1%} | {found['GSM'] / each:.0%} | {joined} | {added:.0%} |")
    return found


def growth(count: int) -> None:
    """Bursts of noise of one length, so that no pair is ruled out by its lengths. One in a hundred has a noisy copy."""
    rng, copies = np.random.default_rng(0), count // 100
    clips = list(rng.standard_normal((count - copies, 2000), np.float32))
    clips += [clip / 2 + rng.standard_normal(2000, np.float32) / 10 for clip in clips[:copies]]
    start, originals = time.process_time(), originals_of(clips, 8000)
    found = np.mean(originals[-copies:] == np.arange(copies))
    print(f"{count:,} clips: {(time.process_time() - start) / count * 1e6:.0f} µs a clip, {found:.1%} of copies found")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", type=Path, help="folders of clips")
    parser.add_argument("--each", type=int, default=20, help="copies to plant in a corpus, for each change")
    parser.add_argument("--sizes", nargs="*", type=int, default=[1000, 10_000, 100_000])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ABLATE_HOME"] = folder
        print("| corpus | clips | copies found | through GSM | own clips joined | added time |\n" + "|---" * 6 + "|")
        found = sum((measure(corpus, arguments.each, Path(folder)) for corpus in arguments.corpora), Counter())
        for change in CHANGES:
            print(f"{change}: {found[change]:,} found")
        for count in arguments.sizes:
            growth(count)


if __name__ == "__main__":
    main()
