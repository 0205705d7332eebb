package reports

import (
	"cmp"
	"context"
	"maps"
	"math"
	"runtime"
	"slices"
	"strconv"
	"sync"

	"earshot/internal/duck"
	"earshot/internal/store/columnar"
	"earshot/reports/query"
)

// maxPiecesAhead bounds the memory of the pieces that are being read.
const maxPiecesAhead = 8

// DayScan is a step in Go over the rows of a query, a calendar day at a time, so that memory does not grow with the range.
type DayScan[T any] struct {
	// Query's first column is the time. Its rows are marked where they pass --where.
	Query query.Query
	Days  query.Period
	// Digest makes what Take needs of some rows of one day. It runs on all cores.
	Digest func(*query.Block) T
	// Take gets each day that has rows, the earliest first. It must not use the job's session.
	Take func(day query.Stretch, digests []T)
}

type digested[T any] struct {
	days map[query.Stretch][]T
	err  error
}

// Run reads the rows.
func (s DayScan[T]) Run(ctx context.Context, j *Job) error {
	pieces, err := j.pieces(ctx, s.Query, s.Days)
	if err != nil {
		return err
	}
	var readers sync.WaitGroup
	defer readers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var ahead []chan digested[T]
	waiting := map[query.Stretch][]T{}
	for i := range pieces {
		for _, piece := range pieces[i+len(ahead) : min(len(pieces), i+min(2*runtime.GOMAXPROCS(0), maxPiecesAhead))] {
			done := make(chan digested[T], 1)
			readers.Go(func() { done <- s.digest(ctx, piece) })
			ahead = append(ahead, done)
		}
		read := <-ahead[0]
		if ahead = ahead[1:]; read.err != nil {
			return read.err
		}
		for day, digests := range read.days {
			waiting[day] = append(waiting[day], digests...)
		}
		complete := int64(math.MaxInt64)
		if i+1 < len(pieces) {
			complete = pieces[i+1].From.UnixMilli()
		}
		s.takeUntil(complete, waiting)
	}
	return nil
}

func (s DayScan[T]) takeUntil(complete int64, waiting map[query.Stretch][]T) {
	days := slices.DeleteFunc(slices.Collect(maps.Keys(waiting)), func(day query.Stretch) bool { return day.End > complete })
	slices.SortFunc(days, func(a, b query.Stretch) int { return cmp.Compare(a.Start, b.Start) })
	for _, day := range days {
		s.Take(day, waiting[day])
		delete(waiting, day)
	}
}

func (s DayScan[T]) digest(ctx context.Context, piece query.Piece) digested[T] {
	days := map[query.Stretch][]T{}
	err := piece.Read(ctx, func(block *query.Block) {
		micros, _ := block.Column(0).Numbers()
		finder := query.Finder{Period: s.Days}
		rowsOf := [][]int32{make([]int32, 0, len(block.Rows))}
		for _, row := range block.Rows {
			day := finder.Index(query.UnixMilli(micros[row]))
			if int(day) == len(rowsOf) {
				rowsOf = append(rowsOf, nil)
			}
			rowsOf[day] = append(rowsOf[day], row)
		}
		for i, day := range finder.Met {
			days[day] = append(days[day], s.Digest(&query.Block{Rows: rowsOf[i], Column: block.Column, Marks: block.Marks}))
		}
	})
	return digested[T]{days, err}
}

func (j *Job) pieces(ctx context.Context, q query.Query, days query.Period) ([]query.Piece, error) {
	if scanner, ok := j.session.Source.(query.Scanner); ok {
		q.Optional = slices.Concat(q.Optional, j.optional)
		if pieces, can, err := scanner.Pieces(ctx, q, j.Chosen()); can || err != nil {
			return pieces, err
		}
	}
	var pieces []query.Piece
	bounds := j.partition(q.From, q.To, &days)
	for i, to := range bounds[1:] {
		q.From, q.To = bounds[i], to
		relation, err := j.marked(ctx, q)
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, query.Piece{From: q.From, Read: func(ctx context.Context, visit func(*query.Block)) error {
			return j.readBlocks(ctx, relation, q.Columns, visit)
		}})
	}
	return pieces, nil
}

const (
	blockRows = 1 << 16
	// noNumber stands for NULL on the way out of SQL.
	noNumber = math.MinInt64
)

// readBlocks makes blocks of a relation that has the columns, and chosen.
func (j *Job) readBlocks(ctx context.Context, relation string, columns []query.Column, visit func(*query.Block)) error {
	var table columnar.Table
	var marks []uint8
	begin := func() {
		table.Reset()
		table.Resize(blockRows)
		for i, c := range columns {
			held := columnar.Int
			if c.Type == query.Text {
				held = columnar.Text
			}
			table.Add(i, held)
		}
		marks = marks[:0]
	}
	end := func() {
		visit(&query.Block{Rows: query.AllRows().AppendRows(nil, len(marks)), Column: table.Column, Marks: query.MaskOf(marks)})
	}
	texts, numbers := visitedSQL(columns)
	begin()
	err := j.Visit(ctx, relation, texts, append(numbers, "chosen"), func(row *duck.Row) {
		setRow(&table, len(marks), row)
		if marks = append(marks, uint8(row.Numbers[len(numbers)])); len(marks) == blockRows {
			end()
			begin()
		}
	})
	if err == nil {
		end()
	}
	return err
}

func visitedSQL(columns []query.Column) (texts, numbers []string) {
	for _, c := range columns {
		name := duck.Ident(c.Name)
		if c.Type == query.Text {
			texts = append(texts, name)
			continue
		}
		if c.Type == query.Time {
			name = "epoch_us(" + name + ")"
		}
		numbers = append(numbers, "coalesce("+name+", '"+strconv.FormatInt(noNumber, 10)+"'::BIGINT)")
	}
	return texts, numbers
}

func setRow(table *columnar.Table, at int, row *duck.Row) {
	texts, numbers := row.Texts, row.Numbers
	for _, column := range table.Columns() {
		if column.Type.Textual() {
			column.CopyText(at, texts[0])
			texts = texts[1:]
			continue
		}
		if numbers[0] != noNumber {
			column.SetNumber(at, numbers[0])
		}
		numbers = numbers[1:]
	}
}
