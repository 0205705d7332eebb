package condition

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"earshot/event"
)

type operand func(e *event.Event) event.Value

func constant(v event.Value) operand { return func(*event.Event) event.Value { return v } }

func (c *compiler) value(node ast.Node) operand {
	if path := fieldPath(node); path != "" {
		name := event.NameOf(path)
		return func(e *event.Event) event.Value { return e.Get(name) }
	}
	var compiled operand
	switch node := node.(type) {
	case *ast.StringNode:
		compiled = constant(event.Text(node.Value))
	case *ast.IntegerNode:
		compiled = constant(event.Int(int64(node.Value)))
	case *ast.FloatNode:
		compiled = constant(event.Float(node.Value))
	case *ast.BoolNode:
		compiled = constant(event.Bool(node.Value))
	case *ast.NilNode:
		compiled = constant(event.Value{})
	case *ast.UnaryNode:
		if node.Operator == "-" {
			compiled = c.arithmetic(&ast.BinaryNode{Operator: "-", Left: &ast.IntegerNode{}, Right: node.Node})
		}
	case *ast.BinaryNode:
		compiled = c.arithmetic(node)
	case *ast.BuiltinNode:
		compiled = c.function(node)
	}
	if compiled == nil {
		c.fail(fmt.Errorf("a condition cannot use %s here; it takes fields, constants, comparisons, in, contains, "+
			"startsWith, endsWith, matches, and, or, not, arithmetic, ??, len, lower and upper", node))
		return constant(event.Value{})
	}
	return compiled
}

// fieldPath returns the field that node names, as a, a.b, a["b"], [a][b] or field("a"), or "".
func fieldPath(node ast.Node) string {
	switch node := node.(type) {
	case *ast.IdentifierNode:
		return node.Value
	case *ast.ChainNode:
		return fieldPath(node.Node)
	case *ast.ArrayNode:
		return logstashName(node)
	case *ast.CallNode:
		if len(node.Arguments) == 1 && fieldPath(node.Callee) == "field" {
			return stringOf(node.Arguments[0])
		}
	case *ast.MemberNode:
		parent, key := fieldPath(node.Node), stringOf(node.Property)
		if name, ok := node.Property.(*ast.IdentifierNode); ok {
			key = name.Value
		}
		if parent != "" && key != "" {
			return parent + "." + key
		}
	}
	return ""
}

func logstashName(array *ast.ArrayNode) string {
	if len(array.Nodes) != 1 {
		return ""
	}
	return fieldPath(array.Nodes[0])
}

func stringOf(node ast.Node) string {
	if text, ok := node.(*ast.StringNode); ok {
		return text.Value
	}
	return ""
}

func (c *compiler) arithmetic(node *ast.BinaryNode) operand {
	left, right := c.value(node.Left), c.value(node.Right)
	if node.Operator == "??" {
		return func(e *event.Event) event.Value {
			if v := left(e); !isNil(v) {
				return v
			}
			return right(e)
		}
	}
	apply := map[string]func(a, b float64) float64{
		"+": func(a, b float64) float64 { return a + b },
		"-": func(a, b float64) float64 { return a - b },
		"*": func(a, b float64) float64 { return a * b },
		"/": func(a, b float64) float64 { return a / b },
		"%": math.Mod,
	}[node.Operator]
	if apply == nil {
		return nil
	}
	return func(e *event.Event) event.Value {
		a, leftOK := left(e).Number()
		b, rightOK := right(e).Number()
		if result := apply(a, b); leftOK && rightOK && !math.IsNaN(result) {
			return event.Float(result)
		}
		return event.Value{}
	}
}

func (c *compiler) function(node *ast.BuiltinNode) operand {
	apply := map[string]func(v event.Value) event.Value{
		"len":   length,
		"lower": func(v event.Value) event.Value { return event.Text(strings.ToLower(textOf(v))) },
		"upper": func(v event.Value) event.Value { return event.Text(strings.ToUpper(textOf(v))) },
	}[node.Name]
	if apply == nil || len(node.Arguments) != 1 {
		return nil
	}
	argument := c.value(node.Arguments[0])
	return func(e *event.Event) event.Value { return apply(argument(e)) }
}

func length(v event.Value) event.Value {
	if v.Kind() != event.KindList {
		return event.Int(int64(utf8.RuneCountInString(textOf(v))))
	}
	var items int64
	for range v.Items() {
		items++
	}
	return event.Int(items)
}
