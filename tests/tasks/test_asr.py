import jiwer
import numpy as np
import pytest
import torch

from ablate.augment import Batch, Compose, Concatenate, CutMix, EventMix, MixStyle, Mixup, Noise, OneOf
from ablate.tasks import Asr
from ablate.tasks.asr import plain_text
from tests.tasks.corpora import corpus_of, values_of


def task_of(texts, **options):
    corpus = corpus_of("text", "text", texts)
    return Asr(corpus, **options), corpus.splits["valid"]


def test_error_rates_equal_those_of_jiwer():
    random = np.random.default_rng(0)
    words = ["go", "no", "north", "été", "don't"]
    references = [" ".join(random.choice(words, random.integers(1, 8))) for _ in range(40)]
    hypotheses = [" ".join(random.choice(words, random.integers(0, 8))) for _ in range(40)]
    task, split = task_of(references)
    expected = {"wer": jiwer.wer(references, hypotheses), "cer": jiwer.cer(references, hypotheses)}
    assert values_of(task.score(hypotheses, split)) == pytest.approx(expected)


def test_letter_case_and_punctuation_are_no_errors():
    task, split = task_of(["Well,  don\N{RIGHT SINGLE QUOTATION MARK}t go north-east!", "Cafe\u0301."])
    assert values_of(task.score(["well don't go north east", "café"], split)) == {"wer": 0, "cer": 0}


@pytest.mark.parametrize(
    ("written", "heard"),
    [
        ("wait\N{EM DASH}come back", "wait come back"),
        ("wait\N{HORIZONTAL ELLIPSIS}come,back and/or", "wait come back and or"),
        ("he said \N{LEFT SINGLE QUOTATION MARK}stop\N{RIGHT SINGLE QUOTATION MARK} twice", "he said stop twice"),
        ("'tis the dogs' \N{MODIFIER LETTER APOSTROPHE}turn", "tis the dogs turn"),
        ("it\N{MODIFIER LETTER APOSTROPHE}s it\N{ACUTE ACCENT}s it\N{FULLWIDTH APOSTROPHE}s", "it's it's it's"),
        ("¿Qué? «STRAẞE» Straße ΟΔΟΣ οδος", "qué strasse strasse οδοσ οδοσ"),
        ("\N{LATIN SMALL LIGATURE FI}ne\N{NO-BREAK SPACE}\N{FULLWIDTH LATIN CAPITAL LETTER A}", "fine a"),
        ("\N{ZERO WIDTH NO-BREAK SPACE}co\N{SOFT HYPHEN}operate", "cooperate"),
        ("[noise] yes <unk> {breath} ++COUGH++ no [door slam]", "yes no"),
        ("<NOISE>yes<sil> <NON/> no", "yes no"),
        ("İyi geceler", "iyi geceler"),
        ("1,000 or 5\N{EN DASH}10", "1000 or 5 10"),
        ("你好\N{FULLWIDTH COMMA}世界。", "你好世界"),
        ("नमस्ते। दुनिया", "नमस्ते दुनिया"),
    ],
)
def test_transcripts_are_normalised_by_unicode_categories_and_folding(written, heard):
    assert plain_text(written) == plain_text(heard) == heard


def test_a_clip_without_speech_counts_its_inserted_words_and_is_named():
    task, split = task_of(["one two", ""])
    assert values_of(task.score(["one two", "one"], split))["wer"] == 0.5
    assert "empty transcript" in task.warnings[0]
    loss = task.head(8, balance=False).loss(Batch(torch.randn(2, 4, 8), 25, transcripts=["", ""]))
    assert 0 < loss < torch.inf


@pytest.mark.parametrize(
    ("texts", "metric", "tokens"),
    [
        (["go on", "on go"], "wer", "words"),
        (["every word here", "is heard once"], "wer", "characters"),
        (["今天天气很好", "今天天气很好"], "cer", "characters"),
        (["สวัสดีครับ", "ありがとう"], "cer", "characters"),
    ],
)
def test_the_metric_and_the_tokens_suit_the_transcripts(texts, metric, tokens):
    task, _ = task_of(texts)
    assert (task.default_metric, task.tokens) == (metric, tokens)


@pytest.mark.parametrize("mixer", [Mixup(), CutMix(), EventMix(), Compose([OneOf([Noise(), Mixup()])])], ids=repr)
def test_mixing_is_refused_with_the_reason(mixer):
    with pytest.raises(ValueError, match="no single transcript"):
        task_of(["a b"])[0].check([mixer])


def test_utterances_can_be_joined_even_in_a_script_without_spaces():
    task, split = task_of(["今天", "天气"])
    assert task.check([Concatenate(), MixStyle()]) == []
    joined = Concatenate(seed=0)(split.batch([0, 1])).transcripts
    assert 0 < task.head(8, balance=False).loss(Batch(torch.randn(2, 9, 8), 25, transcripts=joined)) < torch.inf


def test_an_utterance_too_short_for_its_transcript_is_counted_and_teaches_nothing():
    head = task_of(["a a b"], tokens="words")[0].head(8, balance=False)
    frames = torch.randn(2, 4, 8, requires_grad=True)
    loss = head.loss(Batch(frames, 25, lengths=[4, 3], transcripts=["a a b"] * 2))  # the repeat needs a blank
    loss.backward()
    assert 0 < loss < torch.inf
    assert frames.grad[0].any()
    assert not frames.grad[1].any()
    assert head.notes()[0].startswith("1 of 2 training examples had too few frames")


def test_decoding_merges_repeats_drops_blanks_and_stops_at_the_length():
    head = task_of(["a b"], tokens="words")[0].head(3, balance=False)
    head.output = torch.nn.Identity()
    frames = torch.eye(3)[torch.tensor([[1, 1, 0, 1, 2], [0, 2, 2, 1, 1]])]
    assert head.predict(Batch(frames, 25, lengths=[5, 3])) == ["a a b", "b"]


def test_the_best_constant_guess_is_the_commonest_sentence():
    task, split = task_of(["go on", "go on", "go on", "stop here"])
    assert task.chance_scores(split)["wer"] == 0.25


@pytest.mark.parametrize(("written", "heard"), [("IŞIK İYİ", "\u0131ş\u0131k iyi"), ("IT IS IN", "it is in")])
def test_a_capital_i_is_folded_as_its_language_does(written, heard):
    task, split = task_of([written, written])
    assert values_of(task.score([heard, heard], split))["wer"] == 0
