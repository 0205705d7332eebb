package columnar

import (
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const magic = "PAR1"

// Field ties a column of a file to a place in a Table.
type Field struct {
	Place int
	Name  string
	Type  Type
}

// Definition levels. Every column is optional, and a list's items are required.
const (
	levelValue = 1 // also an empty list
	levelItem  = 2
)

func (t Type) physical() format.Type {
	switch t {
	case Text, JSON, List:
		return format.ByteArray
	case Int32:
		return format.Int32
	case Float:
		return format.Double
	case Bool, Null:
		return format.Boolean
	default:
		return format.Int64
	}
}

func (f Field) path() []string {
	if f.Type == List {
		return []string{f.Name, "list", "element"}
	}
	return []string{f.Name}
}

// elements describes the field in a footer. JSON is declared as text, which every reader knows.
func (f Field) elements() []format.SchemaElement {
	leaf := format.SchemaElement{Name: f.Name, Type: thrift.New(f.Type.physical()), RepetitionType: thrift.New(format.Optional)}
	switch {
	case f.Type.Textual():
		leaf.ConvertedType, leaf.LogicalType.Value = thrift.New(deprecated.UTF8), &format.StringType{}
	case f.Type == Time:
		leaf.ConvertedType = thrift.New(deprecated.TimestampMicros)
		leaf.LogicalType.Value = &format.TimestampType{Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
	}
	if f.Type != List {
		return []format.SchemaElement{leaf}
	}
	one := thrift.New(int32(1))
	leaf.Name, leaf.RepetitionType = "element", thrift.New(format.Required)
	return []format.SchemaElement{
		{Name: f.Name, RepetitionType: thrift.New(format.Optional), NumChildren: one,
			ConvertedType: thrift.New(deprecated.List), LogicalType: format.LogicalType{Value: &format.ListType{}}},
		{Name: "list", RepetitionType: thrift.New(format.Repeated), NumChildren: one},
		leaf,
	}
}
