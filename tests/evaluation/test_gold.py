import pytest

from echolex import InputError
from echolex.evaluation.gold import read_gold
from echolex.formats.textgrid import TextGrid, write_textgrid
from echolex.formats.tiers import Label, Tier

WORDS = [("story é", 0.1, 0.3, "né"), ("story é", 0.5, 0.8, "sil")]


def rows(gold):
    recordings, labels = list(gold.recordings), list(gold.labels)
    columns = zip(gold.recording, gold.start, gold.end, gold.label, strict=True)
    return [(recordings[recording], start, end, labels[label]) for recording, start, end, label in columns]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plain.wrd", "story%20é 0.1 0.3 né\nstory%20é 0.3 0.5 SIL\nstory%20é 0.5 0.8 sil\n"),
        ("typed.wrd", "\ufeff# notes\r\n\r\n story%20é  0,5 0,8 sil \r\nstory%20e\u0301 .1 .3 ne\u0301"),
        ("twice.wrd", "story%20é 0.1 0.3 né\nstory%20é 0.5 0.8 sil\n" * 2),
        ("sheet.tsv", "Recording\tStart\tEnd\tWord\nstory é\t0.1\t0.3\tné\nstory é\t0.5\t0.8\tsil\t\n"),
        (
            "kaldi.ctm",
            ";; notes\nstory%20é 1 0.1 0.2 né 0.9\nstory%20é 1 0.3 0.2 <eps>\nstory%20é 1 0.5 0.3 sil",
        ),
    ],
)
def test_text_files_as_people_save_them(write, name, text):
    assert rows(read_gold(write(name, text), "words")) == WORDS


def test_kaldi_phones_lose_their_position_marks(write):
    phones = read_gold(write("gold.ctm", "x 1 0 1 sil\nx 1 1 1 n_B\nx 1 2 1 spn_S\n"), "phones")
    assert [row[3] for row in rows(phones)] == ["SIL", "n", "SPN"]


def test_a_folder_of_textgrids(tmp_path):
    grid = TextGrid(0, 1)
    grid.add(Tier("notes", [Label(0, 1, "windy")]))
    grid.add(Tier("Ana - words", [Label(*word[1:]) for word in WORDS]))
    grid.add(Tier("Phone", [Label(0.1, 0.3, "n"), Label(0.3, 1, "sp")]))
    write_textgrid(tmp_path / "story é.TextGrid", grid)
    assert rows(read_gold(tmp_path, "words")) == WORDS
    assert [row[3] for row in rows(read_gold(tmp_path, "phones"))] == ["SIL", "n", "SIL"]
    assert rows(read_gold(tmp_path, "words", "notes")) == [("story é", 0, 1, "windy")]
    with pytest.raises(InputError, match=r"--word-tier.*'notes', 'Ana - words'"):
        read_gold(tmp_path, "words", "gloss")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("x 1 2", "line 3: expected 'recording start end label'"),
        ("x 1 2 0.5 b", "line 3: expected 'recording start end label'"),
        ("x one 2 b", "line 3: expected a number, not 'one'"),
        ("x 1 nan b", "line 3: expected a number"),
        ("x 2 1 b", "line 3: 2 to 1 is not a stretch of time"),
        ("x 0.2 0.4 b", "two phones overlap in x at 0.2 s"),
    ],
)
def test_a_bad_line_is_named(write, line, message):
    with pytest.raises(InputError, match=rf"gold\.phn.*{message}"):
        read_gold(write("gold.phn", f"x 0 1 a\n\n{line}\n"), "phones")


def test_empty_gold_is_refused(write):
    with pytest.raises(InputError, match="holds no words"):
        read_gold(write("gold.wrd", ""), "words")
