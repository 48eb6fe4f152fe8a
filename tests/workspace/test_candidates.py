"""Discovery by candidates, as in a collection too large to compare in full."""

import pytest

import echolex
from echolex.discovery import candidates
from echolex.discovery.matching import MatchSettings
from echolex.workspace import layout, matching

BY_CANDIDATES = MatchSettings(exhaustive_hours=0)


@pytest.fixture(autouse=True)
def many_blocks(small_units, monkeypatch):
    monkeypatch.setattr(layout, "BLOCK_FRAMES", 500)
    monkeypatch.setattr(candidates, "TRAINING_BLOCKS", 3)


def matches_in(folder):
    return echolex.open(folder).matches.tolist()


def test_candidates_find_most_matches_however_the_work_is_divided(discover, tmp_path, monkeypatch):
    discover(folder=tmp_path / "all")
    assert discover(folder=tmp_path / "near", matching=BY_CANDIDATES)["near"] > 3
    everything, near = matches_in(tmp_path / "all"), matches_in(tmp_path / "near")
    assert len(near) > 0.8 * len(everything) > 20

    monkeypatch.setattr(matching, "_BLOCKS_AT_ONCE", 2)
    discover(folder=tmp_path / "again", matching=BY_CANDIDATES, threads=3)
    assert matches_in(tmp_path / "again") == near


def test_an_added_recording_leaves_the_earlier_candidates(discover, audio, write_clip):
    discover(matching=BY_CANDIDATES)
    write_clip(audio / "new.wav", 60, 66)
    assert discover(matching=BY_CANDIDATES)["near"] == 1
