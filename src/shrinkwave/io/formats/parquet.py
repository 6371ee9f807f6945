"""Parquet tables. The columns that are not denoised stay in Arrow's types, and never pass through pandas'."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from shrinkwave.io.convert import to_table
from shrinkwave.io.documents import Document, Table
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.source import Source
from shrinkwave.io.tables.names import unique

_PREAMBLE = b"preamble"
_NESTED_COST = 8  # each value in a list or a map becomes a Python object


def read(path: Path, options: ReadOptions) -> Table:
    _admit(path, options)
    stored = _load(path)
    columns = dict(zip(_names(stored), map(_series, stored.columns), strict=True))
    for index in reversed((stored.schema.pandas_metadata or {}).get("index_columns", [])):
        if isinstance(index, str) and index in stored.column_names:
            columns = dict.fromkeys([_names(stored)[stored.column_names.index(index)]]) | columns
        elif isinstance(index, dict) and index["name"] and len(rows := _range(index)) == len(stored):
            columns = {str(index["name"]): rows} | columns
    metadata = stored.schema.metadata or {}
    extras = [f"the metadata {key.decode(errors='replace')!r}" for key in metadata if key not in (b"pandas", _PREAMBLE)]
    return Table(
        pd.DataFrame(columns), preamble=tuple(json.loads(metadata.get(_PREAMBLE, "[]"))), metadata={"extras": extras}
    )


def write(document: Document, path: Path) -> None:
    table = to_table(document)
    labels = {
        name: text.reindex(table.frame.index).astype("str")
        for name, text in table.typed.items()
        if table.is_verbatim(name)
    }
    frame = table.frame.assign(**labels)
    mixed = [name for name in frame if pd.api.types.infer_dtype(frame[name]).startswith("mixed")]
    stored = pa.Table.from_pandas(frame.astype(dict.fromkeys(mixed, "str")))
    preamble = {_PREAMBLE: json.dumps(table.preamble)} if table.preamble else {}
    pq.write_table(stored.replace_schema_metadata(stored.schema.metadata | preamble), path)


def patch(table: Table, source: Source, path: Path) -> None:
    with pq.ParquetFile(pa.BufferReader(source.content)) as file:
        stored, chunks, schema = _load(pa.BufferReader(source.content)), _chunks(file.metadata), file.schema
        rows = file.metadata.row_group(0).num_rows
    names, described = _names(stored), stored.schema.pandas_metadata
    for name, column in source.changes(table).items():
        index = names.index(name)
        field, new = stored.field(index), pa.array(column, from_pandas=True)
        if pa.types.is_floating(field.type):  # a NaN is no null, and stays what it is
            new = pc.if_else(
                pc.is_nan(stored[index]).fill_null(False) if column.hasnans else False, new.fill_null(np.nan), new
            )
            new = new.cast(field.type)
        for about in described["columns"] if described and new.type != field.type else ():
            if about.get("field_name") == field.name:
                about.update(pandas_type=str(column.dtype), numpy_type=str(column.dtype), metadata=None)
        stored = stored.set_column(index, field.with_type(new.type), new)
    if described != stored.schema.pandas_metadata:
        stored = stored.replace_schema_metadata(stored.schema.metadata | {b"pandas": json.dumps(described)})
    pq.write_table(
        stored,
        path,
        row_group_size=rows or None,
        compression=chunks[0].compression.replace("UNCOMPRESSED", "NONE"),
        use_deprecated_int96_timestamps=any(column.physical_type == "INT96" for column in schema),
        use_compliant_nested_type=not any(column.path.endswith(".list.item") for column in schema),
    )


def check(path: Path) -> None:
    pq.read_metadata(path)  # it is written last


def _load(source: Any) -> pa.Table:
    """Spark's old timestamps reach the year 9999, and wrap round if they are read as nanoseconds."""
    with pq.ParquetFile(source) as file:
        fine = file.read()
        if not any(column.physical_type == "INT96" for column in file.schema):
            return fine
    with pq.ParquetFile(source, coerce_int96_timestamp_unit="us") as file:
        coarse = file.read()
    for index, column in enumerate(coarse.columns):
        if column.type != fine[index].type and not fine[index].cast(column.type, safe=False).equals(column):
            fine = fine.set_column(index, coarse.field(index), column)
    return fine


def _admit(path: Path, options: ReadOptions) -> None:
    """The footer counts the values inside lists too, but a repeated text only once."""
    metadata = pq.read_metadata(path)
    chunks = _chunks(metadata)
    options.admit(*([chunk.num_values] for chunk in chunks))
    nested = {column.path for column in metadata.schema if column.max_repetition_level}
    inside = ([chunk.num_values] for chunk in chunks if chunk.path_in_schema in nested)
    options.admit(*inside, what="values in lists", cost=_NESTED_COST)
    options.admit_packed(sum(chunk.total_uncompressed_size for chunk in chunks), path.stat().st_size)
    texts = [column.path for column in metadata.schema if column.physical_type == "BYTE_ARRAY"]
    with pq.ParquetFile(path, read_dictionary=texts) as file:
        parts = [part for column in file.read(texts).columns for part in column.chunks]
    coded = [part for part in parts if pa.types.is_dictionary(part.type)]
    options.admit(
        *([(pc.sum(pc.binary_length(part.dictionary).take(part.indices)).as_py() or 0) // 8] for part in coded)
    )


def _chunks(metadata: Any) -> list[Any]:
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    return [group.column(index) for group in groups for index in range(group.num_columns)]


def _names(stored: pa.Table) -> list[str]:
    return list(unique("index" if name == "__index_level_0__" else name for name in stored.column_names))


def _range(index: dict[str, Any]) -> pd.Series:
    return pd.Series(range(index["start"], index["stop"], index["step"]))


def _series(column: pa.ChunkedArray) -> pd.Series:
    """A column in a type that rounds nothing."""
    if pa.types.is_integer(column.type) and column.null_count:
        return pd.Series(column.fill_null(0).to_numpy()).convert_dtypes().mask(column.is_null().to_numpy())
    if pa.types.is_time(column.type):
        return column.cast(pa.string()).to_pandas()
    return column.to_pandas(integer_object_nulls=True)
