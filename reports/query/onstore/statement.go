package onstore

import (
	"context"
	"fmt"

	"earshot/internal/duck"
	"earshot/reports/query"
)

// statement writes one query as a SELECT.
type statement struct {
	query.Scope
	query    query.Query
	dataset  query.Dataset
	relation *duck.Relation
	// rows is the filtered relation, with a row for each item of every list that is a key.
	rows string
	// periodStart turns the number that periods are grouped by into their start.
	periodStart string
}

func (s *statement) build(ctx context.Context) (string, error) {
	where, err := s.Condition(ctx, s.query.Where)
	if err != nil {
		return "", err
	}
	s.rows = fmt.Sprintf("(SELECT * FROM %s WHERE %s)", s.From, where)
	var selected []string
	for _, column := range s.query.Columns {
		selected = append(selected, toMillisecond(column, s.Field(column.Field).As(column.Type)))
	}
	for i, key := range s.query.Keys {
		expression, err := s.key(ctx, key, i)
		if err != nil {
			return "", err
		}
		selected = append(selected, expression)
	}
	for _, measure := range s.query.Measures {
		expression, err := s.measure(ctx, measure)
		if err != nil {
			return "", err
		}
		selected = append(selected, expression)
	}
	relation := s.query.SelectSQL(selected, s.rows)
	if s.periodStart != "" {
		relation = "(SELECT * REPLACE (" + s.periodStart + ") FROM " + relation + ")"
	}
	return relation, nil
}

// toMillisecond cuts @timestamp to the precision that a cluster keeps.
func toMillisecond(column query.Column, expression string) string {
	if column.Field == query.Timestamp && column.Type == query.Time {
		return "date_trunc('millisecond', " + expression + ")"
	}
	return expression
}

func (s *statement) key(ctx context.Context, key query.Key, position int) (string, error) {
	field := s.Field(key.Field)
	switch {
	case key.Period != nil:
		from, to := s.query.Span(s.dataset)
		number, start, err := key.Period.NumberSQL(field.SQL, from, to)
		s.periodStart = start(duck.Ident(key.Name)) + " AS " + duck.Ident(key.Name)
		return number, err
	case key.IsCases():
		return s.cases(ctx, key)
	case field.Type == query.List:
		item := query.Expr{SQL: fmt.Sprintf(`"item of key %d"`, position)}
		s.rows = fmt.Sprintf("(SELECT *, unnest(coalesce(nullif(list_distinct(%s), []), [NULL])) AS %s FROM %s)", field.SQL, item.SQL, s.rows)
		return item.As(key.Type), nil
	default:
		return toMillisecond(key.Column, field.As(key.Type)), nil
	}
}

func (s *statement) cases(ctx context.Context, key query.Key) (string, error) {
	text := "CASE WHEN false THEN NULL"
	for _, c := range key.Cases {
		condition, err := s.Condition(ctx, c.Where)
		if err != nil {
			return "", err
		}
		text += " WHEN " + condition + " THEN " + duck.Literal(c.Name)
	}
	return text + " ELSE nullif(" + duck.Literal(key.Else) + ", '') END", nil
}

func (s *statement) measure(ctx context.Context, m query.Measure) (string, error) {
	only := ""
	if !m.Where.MatchesAll() {
		condition, err := s.Condition(ctx, m.Where)
		if err != nil {
			return "", err
		}
		only = " FILTER (WHERE " + condition + ")"
	}
	field := s.Field(m.Field)
	switch {
	case m.Func == query.FuncCount:
		return "count(*)" + only, nil
	case m.Func == query.FuncSum:
		return fmt.Sprintf("coalesce(sum(%s)%s, 0)::DOUBLE", field.Number(), only), nil
	case m.Func == query.FuncDistinct && field.Type == query.List:
		return fmt.Sprintf("coalesce(list_unique(flatten(list(DISTINCT %s)%s)), 0)::BIGINT", field.SQL, only), nil
	case m.Func == query.FuncDistinct:
		return fmt.Sprintf("count(DISTINCT %s)%s", field.SQL, only), nil
	case m.Func == query.FuncMin:
		return toMillisecond(m.Column, fmt.Sprintf("min(%s)%s", field.As(m.Type), only)), nil
	default:
		return toMillisecond(m.Column, fmt.Sprintf("max(%s)%s", field.As(m.Type), only)), nil
	}
}
