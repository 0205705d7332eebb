//go:build cgo

package duck

import (
	"context"
	"database/sql"
	"errors"
	"reflect"
	"sync"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2"
)

// visitor is a scalar function, since that is where the driver lends its vectors without copying them.
type visitor struct {
	config duckdb.ScalarFuncConfig
	mu     *sync.Mutex
	row    *Row
	visit  func()
}

func registerVisitor(conn *sql.Conn, name string, row *Row, mu *sync.Mutex, visit func()) error {
	anything, anyErr := duckdb.NewTypeInfo(duckdb.TYPE_ANY)
	result, resultErr := duckdb.NewTypeInfo(duckdb.TYPE_BOOLEAN)
	if err := errors.Join(anyErr, resultErr); err != nil {
		return err
	}
	config := duckdb.ScalarFuncConfig{VariadicTypeInfo: anything, ResultTypeInfo: result, Volatile: true, SpecialNullHandling: true}
	return duckdb.RegisterScalarUDF(conn, name, &visitor{config: config, mu: mu, row: row, visit: visit})
}

func (v *visitor) Config() duckdb.ScalarFuncConfig { return v.config }

func (v *visitor) Executor() duckdb.ScalarFuncExecutor {
	// Without a binder, the driver's threads race to set the context at their first chunk.
	bind := func(ctx context.Context, _ []duckdb.ScalarUDFArg) (context.Context, error) { return ctx, nil }
	return duckdb.ScalarFuncExecutor{ChunkContextExecutor: v.visitChunk, ScalarBinder: bind}
}

func (v *visitor) visitChunk(_ context.Context, state *duckdb.ChunkIteratorState) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	chunk := state.GetInputChunk()
	texts, numbers := make([]duckdb.VectorView[string], len(v.row.Texts)), make([][]int64, len(v.row.Numbers))
	for column := range len(texts) + len(numbers) {
		vector, err := chunk.GetVector(column)
		if err == nil && column < len(texts) {
			texts[column], err = duckdb.GetVectorView[string](vector)
		} else if err == nil {
			numbers[column-len(texts)] = integers(vector, chunk.GetSize())
		}
		if err != nil {
			return err
		}
	}
	for i := range chunk.GetSize() {
		for column, view := range texts {
			v.row.Texts[column], _, _ = view.GetValueBorrowed(i) // fails only outside the chunk
		}
		for column, values := range numbers {
			v.row.Numbers[column] = values[i]
		}
		v.visit()
	}
	clear(v.row.Texts)
	return nil
}

// integers lends the values of a BIGINT vector that has no NULL. The driver has views only of text,
// and allocates for each number that it hands out, so this takes the pointer from its private fields.
func integers(vector duckdb.Vector, size int) []int64 {
	data := reflect.ValueOf(vector).FieldByName("v").Elem().FieldByName("dataPtr").UnsafePointer()
	return unsafe.Slice((*int64)(data), size)
}
