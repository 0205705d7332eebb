// Package columnar holds rows column by column, sorts them, and moves them to
// and from Parquet files. It drives parquet-go's encodings directly, so that
// text is hashed once on its way in, and each page gets the encoding that suits it.
package columnar

// Type is what a column holds. The names are stored: add, never change.
type Type string

// The types of column.
const (
	Text  Type = "text"
	JSON  Type = "json"
	List  Type = "list" // of text, packed by event.AppendItem
	Int   Type = "int"
	Int32 Type = "int32"
	Float Type = "float" // held as its bits
	Bool  Type = "bool"
	Time  Type = "time" // microseconds since the Unix epoch
	Null  Type = "null" // true where the field was JSON's null
)

// Textual reports whether values are held as text rather than as numbers.
func (t Type) Textual() bool { return t == Text || t == JSON || t == List }
