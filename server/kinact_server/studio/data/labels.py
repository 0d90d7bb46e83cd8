"""Edits to a labels file, and to `people.csv`.

An edit names the spans that go and those that come, and is applied to the file as it is at that
moment. So it never undoes what another tab or a text editor did, and sending it twice is harmless.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from kinact_core.files import write_whole
from kinact_core.protocol.messages import IDLE
from kinact_core.recordings.folders import PEOPLE_FILE
from kinact_core.recordings.labels import COLUMNS, Span, label_key, labels_path, read_label_rows
from kinact_core.recordings.tables import read_table
from kinact_core.recordings.writing import as_text, csv_line
from kinact_server.studio.data.folder import writing_to

MAX_NAME_CHARACTERS = 80
_MAX_SPANS_PER_EDIT = 20_000


def _printable(text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise ValueError("expected a name, with no control character")
    return text.strip()


def _not_idle(label: str) -> str:
    if label_key(label) in ("", IDLE):
        raise ValueError("that cannot name an action; what is not marked is idle anyway")
    return label


Name = Annotated[str, Field(max_length=MAX_NAME_CHARACTERS), AfterValidator(_printable)]
ActionName = Annotated[Name, AfterValidator(_not_idle)]
_Seconds = Annotated[float, Field(allow_inf_nan=False)]
_Cell = Annotated[str, AfterValidator(_printable)]


class Row(BaseModel):
    start: _Seconds
    end: _Seconds
    label: _Cell
    body: _Cell | None = None
    notes: dict[_Cell, str] = Field(default_factory=dict)  # the file's other columns

    @model_validator(mode="after")
    def _ends_after_its_start(self) -> Self:
        if self.end <= self.start:
            raise ValueError("a span must end after its start")
        return self

    @property
    def span(self) -> Span:
        return Span(self.start, self.end, self.label, self.body)

    def cells(self) -> dict[str, object]:
        return {**self.notes, **{column: as_text(getattr(self, column)) for column in COLUMNS}}


class Edit(BaseModel):
    remove: list[Row] = Field(default_factory=list, max_length=_MAX_SPANS_PER_EDIT)
    add: list[Row] = Field(default_factory=list, max_length=_MAX_SPANS_PER_EDIT)


def beside(wanted: Path) -> Path:
    """The file of that name in any case of letters, or else that name itself."""
    same = (path for path in wanted.parent.iterdir() if path.name.lower() == wanted.name.lower())
    return wanted if wanted.exists() else next(same, wanted)


def labels_file_of(recording: Path) -> Path:
    return beside(labels_path(recording))


def read_rows(labels_file: Path) -> list[Row]:
    if not labels_file.exists():
        return []
    return [
        Row.model_construct(
            start=span.start,
            end=span.end,
            label=span.label,
            body=span.body,
            notes={column: cell for column, cell in notes.items() if cell},
        )
        for span, notes in read_label_rows(labels_file)
    ]


def apply_edit(recording: Path, edit: Edit) -> list[Row]:
    """Returns the rows as they are now.

    Removing the last row does not say that nothing happens, so the recording is unlabelled again.
    """
    path = labels_file_of(recording)
    replaced = {row.span for row in edit.remove + edit.add}
    rows = [row for row in read_rows(path) if row.span not in replaced] + edit.add
    rows.sort(key=lambda row: row.start)
    if edit.remove and not rows:
        with writing_to(path):
            path.unlink(missing_ok=True)
    else:
        _write_table(path, COLUMNS, [row.cells() for row in rows])
    return rows


def name_person(folder: Path, recording: str, person: str) -> None:
    path = beside(folder / PEOPLE_FILE)
    columns = ("file", "person")
    rows = [row for _, row in read_table(path, columns)] if path.exists() else []
    others = [row for row in rows if row["file"].removeprefix("./") != recording]
    # The reader drops "./", and with it no name can be taken for a formula.
    _write_table(path, columns, [*others, {"file": f"./{recording}", "person": as_text(person)}])


def _write_table(
    path: Path, first_columns: Iterable[str], rows: Sequence[Mapping[str, object]]
) -> None:
    columns = list(dict.fromkeys([*first_columns, *(column for row in rows for column in row)]))
    lines = [csv_line(columns), *(csv_line(map(row.get, columns)) for row in rows)]
    write_whole(path, "".join(lines).encode())
