"""Spells a stream's values as text, in Flink's SQL. Text is exact, where pandas would make floats of some integers."""

from typing import Any

from pyflink.common import Types
from pyflink.common.typeinfo import BasicArrayTypeInfo, ObjectArrayTypeInfo, RowTypeInfo
from pyflink.datastream import DataStream
from pyflink.java_gateway import get_gateway
from pyflink.table import Schema, Table

from .. import Error

# Flink keeps a stream's watermarks in a table only if a column is declared to have them.
TIME = "weir$time"
TEXTS = {"CHAR", "VARCHAR"}
# Weir reads what CAST makes of these.
OTHERS = {"BOOLEAN", "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL", "DATE"}
OTHERS |= {"TIME_WITHOUT_TIME_ZONE", "TIMESTAMP_WITHOUT_TIME_ZONE"}
# Flink cannot cast an array of these.
BIG_DECIMAL = "java.math.BigDecimal"


def schema(stream: DataStream) -> Schema:
    """That of a table with the stream's very values and watermarks."""
    builder, row = Schema.new_builder(), stream.get_type()
    if isinstance(row, RowTypeInfo):
        for name, kind in zip(row.get_field_names(), row.get_field_types()):
            builder._j_builder.column(name, _exact(kind))
    builder.column_by_expression(TIME, "CAST(NULL AS TIMESTAMP(3))")
    return builder.watermark(TIME, "SOURCE_WATERMARK()").build()


def _exact(kind: Any) -> Any:
    """By default a table would round to 18 decimals, and to seconds."""
    jvm = get_gateway().jvm
    if kind == Types.BIG_DEC():
        return jvm.DataTypes.RAW(jvm.java.math.BigDecimal._java_lang_class)
    if kind == Types.SQL_TIME():
        return jvm.DataTypes.TIME(3).bridgedTo(jvm.java.sql.Time._java_lang_class)
    if isinstance(kind, BasicArrayTypeInfo | ObjectArrayTypeInfo):
        return jvm.DataTypes.ARRAY(_exact(kind._element_type))
    return jvm.DataTypes.of(kind.get_java_type_info())


def cell(table: Table, stream: str, column: str) -> str:
    """The expression for a declared column. The table's zone must be UTC."""
    fields = table._j_table.getResolvedSchema().getColumns()
    field = next((field for field in fields if field.getName().lower() == column.lower()), None)
    if field is None:
        raise Error(f"the rows of {stream} lack the column {column}; its DataStream must have a type of named rows")
    name, kind = f"`{field.getName().replace('`', '``')}`", field.getDataType().getLogicalType()
    root = _root(kind)
    element = _root(kind.getElementType()) if root == "ARRAY" else None
    if root in TEXTS | OTHERS | {BIG_DECIMAL} or element in OTHERS:
        return f"CAST({name} AS STRING)"
    if root == "TIMESTAMP_WITH_LOCAL_TIME_ZONE":
        return f"CAST({name} AS STRING) || 'Z'"
    if element in TEXTS:
        return f"JSON_STRING({name})"
    raise Error(f"column {column} of {stream} cannot be read as {kind.asSummaryString()}; give it a type of SQL")


def _root(kind: Any) -> str:
    root = kind.getTypeRoot().name()
    return str(kind.getOriginatingClass().getName() if root == "RAW" else root)
