"""Running again does only the work that is needed, and never serves what is stale."""

import os
import shutil

import numpy as np
import pytest

import echolex
from echolex.discovery.matching import MatchSettings
from echolex.workspace.shards import Contents

HEAVY = ("streams", "space", "block", "pair", "matches", "terms")


def heavy(done):
    return {kind: done[kind] for kind in HEAVY if done[kind]}


def space(out):
    return echolex.open(out).stages["space"]


def frames_of(out, recording):
    workspace = echolex.open(out)
    frames = workspace.frames
    return frames.select(
        np.flatnonzero(frames.regions["recording"] == workspace.by_id[recording].number)
    ).values


@pytest.fixture(autouse=True)
def first_run(discover):
    return discover()


def test_the_same_command_reads_no_audio_and_changes_nothing(discover, out, contents):
    before, done = contents(out), discover()
    assert not heavy(done)
    assert not done["Reading files"]
    assert contents(out) == before


def test_renaming_needs_no_work_but_shows_in_the_results(discover, audio, out):
    count = (out / "terms.tsv").read_text().count("\tlong\t")
    (audio / "long.wav").rename(audio / "a story.wav")
    assert not heavy(discover())
    assert (out / "terms.tsv").read_text().count("\ta story\t") == count > 0


def test_an_addition_is_matched_against_the_rest_in_the_same_space(discover, audio, out, write_clip):
    before, frames = space(out), frames_of(out, "clip0")
    write_clip(audio / "added.wav", 60, 66)
    done = discover()
    blocks = len(echolex.open(out).blocks)
    assert blocks > 2
    assert heavy(done) == {"streams": 1, "block": 1, "pair": blocks, "matches": 1, "terms": 1}
    assert space(out) == before
    assert np.array_equal(frames_of(out, "clip0"), frames)


def test_removing_an_addition_restores_the_results(discover, audio, out, write_clip, contents):
    before = contents(out)
    added = write_clip(audio / "added.wav", 60, 75)
    discover()
    assert "\tadded\t" in (out / "terms.tsv").read_text()
    added.unlink()
    assert not discover()["Encoding speech"]
    assert contents(out) == before


def test_nothing_is_kept_of_a_removed_recording(discover, audio, out):
    (audio / "clip1.wav").unlink()
    assert not discover()["Encoding speech"]
    workspace = echolex.open(out)
    shards = [Contents.read(workspace.store, name) for name in workspace.store.names("streams")]
    assert sum(piece.frames for shard in shards for piece in shard.listings) == len(workspace.frames)
    assert "clip1" not in workspace.by_id


def test_a_removal_is_announced_but_a_renaming_is_not(discover, audio, caplog):
    (audio / "clip0.wav").rename(audio / "renamed.wav")
    (audio / "clip1.wav").unlink()
    discover()
    assert caplog.messages == ["Removing from the workspace, as this run does not name them: clip1"]


def test_a_change_is_seen_even_with_the_same_size_and_date(discover, audio, out, write_clip):
    path, frames = audio / "clip2.wav", frames_of(out, "clip2")
    status = path.stat()
    write_clip(path, 60, 66)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert path.stat().st_size == status.st_size
    assert discover()["Encoding speech"]
    assert not np.array_equal(frames_of(out, "clip2"), frames)


def test_a_setting_redoes_only_the_steps_after_it(discover, first_run):
    assert heavy(discover(method="louvain")) == {"terms": 1}
    stricter = MatchSettings(shortest_seconds=0.6)
    assert heavy(discover(matching=stricter)) == {"pair": first_run["pair"], "matches": 1, "terms": 1}
    assert set(heavy(discover(features="plp"))) == set(HEAVY)


def test_a_refit_needs_no_decoding_and_equals_a_fresh_run(discover, audio, out, write_clip, tmp_path):
    write_clip(audio / "added.wav", 60, 66)
    discover()
    done = discover(refit=True)
    assert done["space"] == 1
    assert not done["Encoding speech"]
    discover(folder=tmp_path / "fresh")
    assert echolex.open(out).terms == echolex.open(tmp_path / "fresh").terms


def test_the_space_is_fitted_again_once_the_collection_has_doubled(discover, audio, write_clip):
    write_clip(audio / "more.wav", 60, 105)
    assert not discover()["space"]
    write_clip(audio / "yet more.wav", 105, 130)
    assert discover()["space"]


def test_other_audio_altogether_gets_its_own_space(discover, audio, write_clip):
    shutil.rmtree(audio)
    write_clip(audio / "other.wav", 60, 70)
    assert discover()["space"]


def test_indexing_new_audio_withdraws_the_terms_but_keeps_the_matching(discover, audio, out, write_clip):
    echolex.index(audio, out, features="mfcc").close()
    assert echolex.open(out).terms

    write_clip(audio / "added.wav", 60, 66)
    with echolex.index(audio, out, features="mfcc") as workspace:
        blocks = len(workspace.blocks)
        with pytest.raises(echolex.WorkspaceError, match="echolex discover"):
            _ = workspace.terms
    assert not [*out.glob("terms.*"), *out.glob("*.html")]
    assert discover()["pair"] == blocks


def test_a_reader_keeps_what_it_opened_until_it_closes(discover, audio, out):
    expected = echolex.open(out).terms
    reader = echolex.open(out)
    (audio / "long.wav").unlink()
    discover(features="plp")
    assert reader.terms == expected != echolex.open(out).terms
    assert len(reader.store.names("space")) == 2

    reader.close()
    discover(features="plp")
    assert len(reader.store.names("space")) == 1
