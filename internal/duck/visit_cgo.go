//go:build cgo

package duck

import (
	"context"
	"database/sql"
	"errors"
	"sync"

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
	return duckdb.ScalarFuncExecutor{ChunkContextExecutor: v.visitChunk}
}

func (v *visitor) visitChunk(_ context.Context, state *duckdb.ChunkIteratorState) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	chunk, views := state.GetInputChunk(), make([]duckdb.VectorView[string], len(v.row.Texts))
	for column := range views {
		vector, err := chunk.GetVector(column)
		if err == nil {
			views[column], err = duckdb.GetVectorView[string](vector)
		}
		if err != nil {
			return err
		}
	}
	for i := range chunk.GetSize() {
		for column, view := range views {
			v.row.Texts[column], _, _ = view.GetValueBorrowed(i) // fails only outside the chunk
		}
		for column := range v.row.Numbers {
			value, err := chunk.GetValue(len(views)+column, i)
			if err != nil {
				return err
			}
			v.row.Numbers[column], _ = value.(int64)
		}
		v.visit()
	}
	clear(v.row.Texts)
	return nil
}
