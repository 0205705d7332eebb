package duck

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
)

var visitors atomic.Int64

// Row is what Visit hands over. NULL is "" or 0, and the texts are overwritten after the call.
type Row struct {
	Texts   []string
	Numbers []int64
}

// Visit passes some SQL expressions for each row of a relation to Go, one row at a time and in no
// order. It is several times quicker than a query's rows, and holds no result in memory.
// Unlike other methods, it may run beside another use of the session.
func (s *Session) Visit(ctx context.Context, relation string, texts, numbers []string, visit func(*Row)) error {
	conn, err := s.DB.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	name := fmt.Sprint("visit_", visitors.Add(1))
	row := &Row{Texts: make([]string, len(texts)), Numbers: make([]int64, len(numbers))}
	var turn sync.Mutex
	if err := registerVisitor(conn, name, row, &turn, func() { visit(row) }); err != nil {
		return err
	}
	// DuckDB's own threads call visit, so the lock is what orders their work with the caller's, before and after.
	// The function stays registered, but must not keep what the caller gathered alive.
	set := func(to func(*Row)) {
		turn.Lock()
		defer turn.Unlock()
		visit = to
	}
	set(visit)
	defer set(nil)
	var arguments []string
	for _, text := range texts {
		arguments = append(arguments, "("+text+")::VARCHAR")
	}
	for _, number := range numbers {
		arguments = append(arguments, "coalesce(("+number+")::BIGINT, 0)")
	}
	_, err = conn.ExecContext(ctx, fmt.Sprintf("SELECT count(%s(%s)) FROM %s", name, strings.Join(arguments, ", "), relation))
	return err
}
