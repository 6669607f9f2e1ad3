import multiprocessing
import os
import resource
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest

from ablate.data import build_conditions, digest_files, load_files
from ablate.data.audio import cache
from ablate.data.conditions.surroundings import builtin_noises
from ablate.data.loading import decoding
from ablate.errors import InputError

FORK = multiprocessing.get_context("fork")


@pytest.fixture
def decoded(monkeypatch, tmp_path):
    """Counts the clips that this process and its children decode."""
    log, decode = tmp_path / "decoded.log", decoding.decode
    log.touch()

    def counted(*arguments):
        with log.open("a") as file:
            file.write(".")
        return decode(*arguments)

    monkeypatch.setattr(decoding, "decode", counted)
    return lambda: log.stat().st_size


def fingerprint(folder):
    return load_files(folder, kind="label").fingerprint


def in_processes(*jobs):
    """Runs the jobs at once, and returns their exit codes."""
    processes = [FORK.Process(target=job, daemon=True) for job in jobs]
    for process in processes:
        process.start()
    for process in processes:
        process.join(60)
    return [process.exitcode for process in processes]


def test_audio_is_decoded_once(pets, decoded):
    assert fingerprint(pets) == fingerprint(pets)
    assert decoded() == 20


def test_an_edit_is_noticed_even_with_the_same_size_and_modification_time(pets, wav):
    path = pets / "cat/s0_0.wav"
    before, status = (fingerprint(pets), digest_files([path])), path.stat()
    time.sleep(0.02)  # file times advance in ticks
    wav("pets/cat/s0_0.wav")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert fingerprint(pets) != before[0]
    assert digest_files([path]) != before[1]


def test_added_and_relabelled_files_are_noticed(pets, wav):
    seen = {fingerprint(pets)}
    wav("pets/cat/new.wav")
    seen.add(fingerprint(pets))
    (pets / "cat/new.wav").rename(pets / "dog/new.wav")
    assert len({*seen, fingerprint(pets)}) == 3


def test_a_moved_project_has_the_same_corpus(pets, tmp_path, monkeypatch):
    monkeypatch.delenv("ABLATE_HOME")
    shutil.move(pets, tmp_path / "old/pets")
    monkeypatch.chdir(tmp_path / "old")
    before = load_files("pets", kind="label")
    audio = before.splits["test"].audio(0)

    (tmp_path / "old").rename(tmp_path / "new é, =")
    after = load_files("pets", kind="label")
    assert after.fingerprint == before.fingerprint
    np.testing.assert_array_equal(after.splits["test"].audio(0), audio)
    assert not (tmp_path / "old").exists()


@pytest.mark.parametrize(("module", "step"), [(decoding, "decode"), (cache, "_seal"), (Path, "rename")])
def test_a_kill_while_the_cache_is_built_leaves_nothing_wrong(pets, home, tmp_path, monkeypatch, module, step):
    def killed():
        setattr(module, step, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
        fingerprint(pets)

    assert in_processes(killed) == [-signal.SIGKILL]
    assert (home / "cache/partial").exists()
    restarted = fingerprint(pets)
    assert not (home / "cache/partial").exists()
    monkeypatch.setenv("ABLATE_HOME", str(tmp_path / "undisturbed"))
    assert restarted == fingerprint(pets)


def test_processes_that_start_at_once_share_one_decoding(pets, decoded):
    start, results = FORK.Barrier(3), FORK.SimpleQueue()

    def load():
        start.wait()
        results.put(fingerprint(pets))

    assert in_processes(load, load, load) == [0, 0, 0]
    assert {results.get() for _ in range(3)} == {fingerprint(pets)}
    assert decoded() == 20


def test_running_out_of_room_midway_says_so_and_a_restart_succeeds(pets, home):
    def cramped():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
        with pytest.raises(OSError, match="No room for the audio cache"):
            fingerprint(pets)

    assert in_processes(cramped) == [0]
    assert not list(home.rglob("audio.f32"))
    assert sum(map(len, load_files(pets, kind="label").splits.values())) == 20


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_says_how_to_move_the_cache():
    with pytest.raises(OSError, match=r"No room.*ABLATE_HOME"):
        cache.cached_folder("full", 0, lambda _: Path("/dev/full").write_bytes(b"audio"))


def overwrite(path, start=0, count=None):
    """Zero some bytes as a failing disk would: the size and the modification time stay."""
    status = path.stat()
    with path.open("r+b") as file:
        file.seek(start)
        file.write(bytes(count or status.st_size))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def flip_one_bit(path):
    time.sleep(0.02)  # file times advance in ticks
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 1
    path.write_bytes(content)


DAMAGE = [overwrite, flip_one_bit, lambda path: os.truncate(path, path.stat().st_size // 2), Path.unlink]


@pytest.mark.parametrize("damage", DAMAGE)
def test_whichever_file_of_the_cache_is_damaged_it_is_built_again(pets, wav, home, damage):
    specs = {"hum": {"noise": str(wav("hum.wav"))}}

    def everything():
        conditions = build_conditions(load_files(pets, kind="label"), specs, "test", kind="label")
        return [(split.fingerprint, split.batch(range(len(split))).data.tolist()) for split in conditions.values()]

    intact, files = everything(), sorted(home.glob("cache/v*/*"))
    assert {file.name for file in files} == {"audio.f32", "index.json", "value.json", "seal.json"}
    for file in files:
        content = file.read_bytes()
        damage(file)
        assert everything() == intact
        assert file.name == "seal.json" or file.read_bytes() == content


def test_a_damaged_builtin_noise_is_made_again():
    [noise, *_] = builtin_noises(1000)
    content = noise.read_bytes()
    overwrite(noise, 1000, 100)
    assert builtin_noises(1000)[0].read_bytes() == content


def test_damage_too_small_to_show_at_the_start_stops_its_clip_from_being_read(wav, pets, home):
    wav("pets/cat/0.wav", seconds=20)

    def longest_clip():
        split = max(load_files(pets, kind="label").splits.values(), key=lambda split: split.lengths.max())
        return split.audio(split.lengths.argmax())

    intact = longest_clip()
    overwrite(next(home.rglob("audio.f32")), 10_000, 4)
    with pytest.raises(InputError, match="damaged; run again"):
        longest_clip()
    np.testing.assert_array_equal(longest_clip(), intact)


@pytest.mark.parametrize("damage", [overwrite, *DAMAGE[2:]])
def test_audio_that_is_damaged_while_in_use_is_never_read(pets, home, damage):
    split = load_files(pets, kind="label").splits["train"]
    split.batch(range(len(split)))
    time.sleep(0.02)
    damage(next(home.rglob("audio.f32")))
    with pytest.raises(InputError, match="damaged"):
        split.batch(range(len(split)))


def test_an_entry_of_another_format_version_is_not_read(pets, decoded, monkeypatch):
    fingerprint(pets)
    monkeypatch.setattr(cache, "FORMAT", cache.FORMAT + 1)
    fingerprint(pets)
    assert decoded() == 40


def test_only_entries_that_have_long_been_unused_are_cleared():
    def entry(key):
        return cache.cached_folder("test", key, lambda folder: (folder / "file").touch())

    unused, used = entry("unused"), entry("used")
    for folder in (unused, used):
        os.utime(folder, (0, 0))
    entry("used")
    entry("new")
    assert (unused.exists(), used.exists()) == (False, True)
