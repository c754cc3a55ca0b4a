"""Every version of a skill's files that was saved or run, kept by its digest."""

import io
import zipfile
from pathlib import Path

from scoutbench.skills.skill import Skill
from scoutbench.store import write_atomically


def archive_skill(data: Path, skill: Skill) -> None:
    path = _path(data, skill.digest)
    if not path.exists():
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in skill.files.items():
                archive.writestr(name, content)
        write_atomically(path, buffer.getvalue())


def archived_skill(data: Path, name: str, digest: str) -> Skill:
    with zipfile.ZipFile(_path(data, digest)) as archive:
        return Skill(name, {path: archive.read(path) for path in archive.namelist()})


def _path(data: Path, digest: str) -> Path:
    return data / "versions" / f"{digest}.zip"
