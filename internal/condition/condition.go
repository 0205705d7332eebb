// Package condition compiles `if:` expressions. The syntax and the parser are
// expr's; the tree is turned into closures over typed values, so that a test
// allocates nothing and an absent field is never an error.
package condition

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"earshot/event"
)

type test func(e *event.Event) bool

// Condition is a compiled expression. Several goroutines may use it.
type Condition struct{ holds test }

// Parse compiles an expression.
func Parse(text string) (*Condition, error) {
	tree, err := parser.Parse(text)
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		hint := ""
		if strings.Contains(text, "@") {
			hint = `; write a name with @ or - as field("@timestamp")`
		} else if strings.Contains(text, "=~") {
			hint = `; write a regular expression as: agent matches "^curl"`
		}
		return nil, fmt.Errorf("%s at character %d of %q%s", syntax.Message, syntax.Column+1, text, hint)
	} else if err != nil {
		return nil, err
	}
	var c compiler
	holds := c.test(tree.Node)
	return &Condition{holds}, c.err
}

// Never returns a condition that holds for no event.
func Never() *Condition { return &Condition{func(*event.Event) bool { return false }} }

// UnmarshalText lets an option be a Condition.
func (c *Condition) UnmarshalText(text []byte) error {
	parsed, err := Parse(string(text))
	if err == nil {
		*c = *parsed
	}
	return err
}

// Holds tests an event without changing it. A nil Condition always holds.
func (c *Condition) Holds(e *event.Event) bool { return c == nil || c.holds == nil || c.holds(e) }

// compiler keeps the first error, so that the tree's walk need not pass errors on.
type compiler struct{ err error }

func (c *compiler) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *compiler) test(node ast.Node) test {
	switch node := node.(type) {
	case *ast.UnaryNode:
		if node.Operator == "not" || node.Operator == "!" {
			inner := c.test(node.Node)
			return func(e *event.Event) bool { return !inner(e) }
		}
	case *ast.BinaryNode:
		if holds := c.binaryTest(node); holds != nil {
			return holds
		}
	}
	value := c.value(node)
	return func(e *event.Event) bool { return truthy(value(e)) }
}

func (c *compiler) binaryTest(node *ast.BinaryNode) test {
	switch node.Operator {
	case "and", "&&":
		left, right := c.test(node.Left), c.test(node.Right)
		return func(e *event.Event) bool { return left(e) && right(e) }
	case "or", "||":
		left, right := c.test(node.Left), c.test(node.Right)
		return func(e *event.Event) bool { return left(e) || right(e) }
	case "matches":
		return c.matches(node)
	case "in":
		if holds := c.inLiteral(node); holds != nil {
			return holds
		}
	}
	relation := relationOf(node.Operator)
	if relation == nil {
		return nil
	}
	left, right := c.value(node.Left), c.value(node.Right)
	return func(e *event.Event) bool { return relation(left(e), right(e)) }
}

func (c *compiler) matches(node *ast.BinaryNode) test {
	written, ok := node.Right.(*ast.StringNode)
	if !ok {
		c.fail(errors.New("matches needs a regular expression in quotes"))
		return func(*event.Event) bool { return false }
	}
	pattern, err := regexp.Compile(written.Value)
	c.fail(err)
	subject := c.value(node.Left)
	return func(e *event.Event) bool {
		value := subject(e)
		return value.Present() && pattern.MatchString(textOf(value))
	}
}

// inLiteral compiles `x in [a, b]` and `x in a..b`, and returns nil for any other right side.
func (c *compiler) inLiteral(node *ast.BinaryNode) test {
	subject := c.value(node.Left)
	if span, ok := node.Right.(*ast.BinaryNode); ok && span.Operator == ".." {
		low, high, atMost := c.value(span.Left), c.value(span.Right), relationOf("<=")
		return func(e *event.Event) bool { return atMost(low(e), subject(e)) && atMost(subject(e), high(e)) }
	}
	array, ok := node.Right.(*ast.ArrayNode)
	if !ok || logstashName(array) != "" {
		return nil
	}
	var items []operand
	for _, item := range array.Nodes {
		items = append(items, c.value(item))
	}
	return func(e *event.Event) bool {
		value := subject(e)
		for _, item := range items {
			if equal(value, item(e)) {
				return true
			}
		}
		return false
	}
}
