"""LIFT 0.13, the Lexicon Interchange Format, which is the version that FieldWorks imports."""

import re
import xml.etree.ElementTree as ET
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from uuid import UUID, uuid5

from echolex.errors import InputError
from echolex.formats.xml_files import clean, write_xml

# FieldWorks looks for a clip in this folder, beside the file, by its bare name.
CLIP_FOLDER = "audio"

_TAG = re.compile(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*")


@dataclass(frozen=True)
class Languages:
    """The BCP 47 tags of names and of glosses. `qaa` is the code for a language that has none."""

    name: str = "qaa"
    gloss: str = "en"

    def __post_init__(self) -> None:
        for tag in (self.name, self.gloss):
            if not _TAG.fullmatch(tag):
                raise InputError(f"{tag!r} is not a language tag, such as en, mdw or mdw-fonipa")


class Pronunciation(NamedTuple):
    file: str
    caption: str


class Headword(NamedTuple):
    """By its `guid`, FieldWorks knows an entry that it has imported before."""

    name: str
    gloss: str
    guid: str | None
    clips: Sequence[Pronunciation]


def write_lift(path: Path, headwords: Iterable[Headword], languages: Languages) -> None:
    root = ET.Element("lift", version="0.13", producer="echolex")
    for name, gloss, guid, clips in headwords:
        entry = ET.SubElement(root, "entry", {"id": guid, "guid": guid} if guid else {})
        _add_text(ET.SubElement(entry, "lexical-unit"), "form", languages.name, name)
        for file, caption in clips:
            media = ET.SubElement(ET.SubElement(entry, "pronunciation"), "media", href=file)
            _add_text(ET.SubElement(media, "label"), "form", languages.gloss, caption)
        if gloss:
            sense = {"id": str(uuid5(UUID(guid), "sense"))} if guid else {}
            _add_text(ET.SubElement(entry, "sense", sense), "gloss", languages.gloss, gloss)
    write_xml(path, root)


def _add_text(parent: ET.Element, tag: str, language: str, text: str) -> None:
    ET.SubElement(ET.SubElement(parent, tag, lang=language), "text").text = clean(text)
