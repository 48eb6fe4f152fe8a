import pytest

from echolex import InputError, Occurrence, Term
from echolex.formats.zerospeech import read_classes, write_classes
from echolex.formats.zrtools import FILES, read_master_match, write_zrtools

TERMS = [
    Term(1, (Occurrence("b", 0.5, 1.25), Occurrence("a 1", 2, 3), Occurrence("b", 4, 5))),
    Term(2, (Occurrence("b", 6, 7), Occurrence("c", 0, 0.57))),
]


def test_a_class_file_has_the_layout_that_zerospeech_demands(tmp_path):
    write_classes(tmp_path / "terms.class", TERMS)
    assert (tmp_path / "terms.class").read_bytes() == (
        b"Class 1\nb 0.500 1.250\na%201 2.000 3.000\nb 4.000 5.000\n\n"
        b"Class 2\nb 6.000 7.000\nc 0.000 0.570\n\n"
    )


def test_any_id_survives_a_class_file(tmp_path):
    ids = ["story one é", "50%", "a%20b", "Class", "Classroom", "day1/take", "tab\tand\u2028line"]
    terms = [Term(1, tuple(Occurrence(recording, 0, 1) for recording in ids))]
    write_classes(tmp_path / "terms.class", terms)
    assert read_classes(tmp_path / "terms.class") == terms


def test_classes_need_no_blank_lines_and_may_be_empty(tmp_path):
    (tmp_path / "terms.class").write_text("Class 0 [k,a]\nClass 7:\r\nb\t6\t7\n\n\nc 0 0.57")
    assert read_classes(tmp_path / "terms.class") == [Term(1, TERMS[1].occurrences)]


def test_a_master_match_is_read_in_seconds(tmp_path):
    (tmp_path / "master_match").write_text("a b\na a\n0 50 100 175 0.9 3.5\nb a\n10 20 30 40 0.8 0\n")
    intervals, similarity, recordings = read_master_match(tmp_path / "master_match")
    assert recordings == ["a", "b"]
    assert intervals.tolist() == [[[0, 0, 0.5], [0, 1, 1.75]], [[1, 0.1, 0.2], [0, 0.3, 0.4]]]
    assert similarity.tolist() == [0.9, 0.8]


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_classes, "\na 0 1\n", "line 2: expected a heading"),
        (read_classes, "Class 1\na 0\n", "line 2: expected 'recording start end'"),
        (read_classes, "Class 1\na 2 1\n", "line 2: 2 to 1 is not a stretch of time"),
        (read_master_match, "0 50 0 50 0.9 0\n", "line 1: a master_match starts with two file names"),
        (read_master_match, "a b\n0 50 0 50 0.9\n", "line 2: expected 'fileA fileB' or"),
        (read_master_match, "a b\n0 50 0 50 nan 0\n", "line 2: expected a number"),
        (read_master_match, "a b\n0 50 0 50 900 0\n", "line 2: a score lies between 0 and 1"),
    ],
)
def test_a_bad_line_is_named(tmp_path, read, text, message):
    (tmp_path / "bad").write_text(text)
    with pytest.raises(InputError, match=f"bad, {message}"):
        read(tmp_path / "bad")


def test_the_three_files_of_zrtools(tmp_path):
    write_zrtools(tmp_path, TERMS, ["c", "b", "silent", "a 1"])
    nodes, dedups, feats = ((tmp_path / name).read_text().splitlines() for name in FILES)
    assert (len(nodes), nodes[1], nodes[4]) == (
        5,
        "a%201\t200\t300\t1.000000\t0\t1",
        "c\t0\t57\t1.000000\t0\t3",
    )
    assert dedups == ["1 2 3", "4 5"]
    assert feats == ["a%201 1:1", "b 1:2 2:1", "c 2:1", "silent"]
