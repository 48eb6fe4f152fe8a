import numpy as np
import pytest
from synthetic import Speech

import echolex
from echolex._core import align
from echolex.discovery.candidates import WindowIndex
from echolex.discovery.matching import (
    MatchSettings,
    Side,
    alignment_paths,
    match_blocks,
    merge,
    usual_similarities,
)
from echolex.space.space import Space

SETTINGS = MatchSettings(least_score=4)


def side(speech):
    space = Space(None, Speech.random(seed=9, vocabulary=1000).frames.values[:8192:32])
    return Side(speech.frames, usual_similarities(space, speech.frames))


def test_repeats_count_within_a_recording_and_several_times_between_two():
    speech = Speech.of([[1, 2, 1, 3], [3, 4, 2]])
    matches = match_blocks(side(speech), None, SETTINGS)
    middles = [(matches[f"{half}_start"] + matches[f"{half}_end"]) // 2 for half in "ab"]
    assert sorted(zip(*(speech.words[rows] for rows in middles), strict=True)) == [(1, 1), (2, 2), (3, 3)]
    assert ((matches["similarity"] > 0.8) & (matches["similarity"] <= 1)).all()
    for match, path in zip(matches, alignment_paths(speech.frames, matches), strict=True):
        assert path[0].tolist() == [match["a_start"], match["b_start"]]
        assert path[-1].tolist() == [match["a_end"] - 1, match["b_end"] - 1]


def test_every_back_end_finds_the_same_matches(monkeypatch):
    block, found = side(Speech.random(30)), set()
    for backend in align.backends():
        monkeypatch.setenv("ECHOLEX_SIMD", backend)
        found.add(match_blocks(block, None, SETTINGS).tobytes())
    assert len(found) == 1
    assert len(found.pop()) > 1000


def test_merging_ignores_order_and_bounds_a_repeated_noise():
    matches = match_blocks(side(Speech.of([[7]] * 200)), None, SETTINGS)
    settings, parts = MatchSettings(most_per_stretch=5), np.array_split(matches, 7)
    merged = merge(parts, settings)
    assert len(matches) > 15_000
    assert 500 <= len(merged) <= 1000
    assert merge([merge(parts[3:][::-1], settings), *parts[:3]], settings).tobytes() == merged.tobytes()


def test_candidates_lead_to_nearly_all_the_matches():
    a, b = (side(Speech.random(60, vocabulary=80, seed=seed)) for seed in (1, 2))
    indexes = [WindowIndex([b.frames], threads) for threads in (1, 3)]
    for index in indexes:
        index.add(b.frames)
    candidates, again = (index.candidates(a.frames) for index in indexes)
    assert np.array_equal(again, candidates)
    everything, near = (set(match_blocks(a, b, SETTINGS, pairs).tolist()) for pairs in (None, candidates))
    assert len(everything & near) > 0.9 * len(everything) > 300


@pytest.mark.parametrize("value", [-1, float("nan")])
def test_a_senseless_setting_is_refused(value):
    with pytest.raises(echolex.InputError, match="gap"):
        MatchSettings(gap=value)
