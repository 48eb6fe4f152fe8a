from dataclasses import replace

import numpy as np
import pytest
from synthetic import Speech, utter

from echolex.frames import REGION
from echolex.search import passes, scan

SPEECH = Speech.random()


def examples(word, count=1):
    random = np.random.default_rng(word)
    return [utter(word, random, noise=1.0) for _ in range(count)]


def words_at(hits):
    return SPEECH.words[
        SPEECH.frames.edges[hits["recording"]] + ((hits["start"] + hits["end"]) * 25).astype(int)
    ]


@pytest.mark.parametrize("count", [1, 5])
def test_every_occurrence_comes_first_and_no_hits_overlap(count):
    [hits] = scan.scan([SPEECH.frames], [scan.EncodedQuery(examples(3, count))], top=60)
    spoken = np.count_nonzero(np.random.default_rng(0).integers(30, size=(100, 4)) == 3)
    assert (words_at(hits) == 3).tolist() == [True] * spoken + [False] * (60 - spoken)
    assert hits["score"][spoken - 1] > scan.THRESHOLD > hits["score"][spoken]
    ordered = np.sort(hits, order=["recording", "start"])
    assert ((np.diff(ordered["recording"]) > 0) | (ordered["start"][1:] >= ordered["end"][:-1])).all()


def test_an_absent_word_stays_under_the_threshold():
    [hits] = scan.scan([SPEECH.frames], [scan.EncodedQuery(examples(99))], top=5)
    assert len(hits) == 5
    assert hits["score"].max() < scan.THRESHOLD


def test_hits_owe_nothing_to_other_queries_threads_or_blocks(monkeypatch):
    queries = [scan.EncodedQuery(examples(word)) for word in range(4)]
    [alone] = scan.scan([SPEECH.frames], queries[2:3], top=10)
    assert scan.scan([SPEECH.frames], queries, top=10, threads=3)[2].tolist() == alone.tolist()
    monkeypatch.setattr(passes, "MAPPED_BLOCKS", 2)
    blocks = [SPEECH.frames.select(regions) for regions in np.array_split(np.arange(100), 5)]
    [split] = scan.scan(blocks, queries[2:3], top=10)
    assert split[["recording", "start", "end"]].tolist() == alone[["recording", "start", "end"]].tolist()


def test_a_counter_example_puts_its_own_word_down():
    between = [np.concatenate([examples(3)[0][:12], examples(4)[0][12:]])]
    for wanted, unwanted in ((3, 4), (4, 3)):
        [hits] = scan.scan([SPEECH.frames], [scan.EncodedQuery(between, examples(unwanted, 2))], top=5)
        assert words_at(hits).tolist() == [wanted] * 5


def test_a_phrase_is_found_across_its_pause():
    speech = Speech.of([[1, 2], [3, 4], [5, 6]]).frames
    first, second, third = speech.regions["length"].tolist()
    paused = replace(
        speech, regions=np.array([(0, 0, first), (0, first + 30, second), (1, 0, third)], REGION)
    )
    [hits] = scan.scan([paused], [scan.EncodedQuery([speech.values[: first + second]])], top=1)
    assert hits[["recording", "start", "end"]].tolist() == [
        (0, 0, pytest.approx((first + 30 + second) * 0.02))
    ]


def test_an_example_longer_than_all_the_speech_has_no_hits():
    [hits] = scan.scan([Speech.of([[1]]).frames], [scan.EncodedQuery([SPEECH.frames.values[:400]])], top=5)
    assert len(hits) == 0
