package logstash

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"earshot/internal/condition"
	"earshot/internal/logstash/syntax"
)

// condition converts a branch's condition.
func (c *converter) condition(branch syntax.Branch) string {
	converted := c.chain(branch.Place, branch.Condition.Items)
	try[condition.Condition](c, branch.Place, text(converted), nil)
	return converted
}

// chain relies on "and" binding before "or" in both languages.
func (c *converter) chain(at syntax.Place, items []syntax.Value) string {
	words := make([]string, len(items))
	for i, item := range items {
		if words[i] = item.Text; i%2 == 0 {
			words[i] = c.expression(at, item)
		}
	}
	switch {
	case !slices.Contains(words, "xor") && !slices.Contains(words, "nand"):
		return strings.Join(words, " ")
	case len(words) > 3:
		c.refuse(at, "put xor and nand in parentheses with their two sides")
		return "true"
	case words[1] == "nand":
		return "not (" + words[0] + " and " + words[2] + ")"
	case len(words[0])+len(words[2]) > maxXorBytes:
		c.refuse(at, "this xor is too long; write it with and, or and !")
		return "true"
	default:
		return "(" + words[0] + " or " + words[2] + ") and not (" + words[0] + " and " + words[2] + ")"
	}
}

// maxXorBytes bounds nested xors, each of which doubles its sides.
const maxXorBytes = 2000

func (c *converter) expression(at syntax.Place, v syntax.Value) string {
	if v.Kind != syntax.Operation {
		return c.operand(at, v)
	}
	switch v.Text {
	case "()":
		return "(" + c.chain(at, v.Items) + ")"
	case "!":
		inner := c.expression(at, v.Items[0])
		if v.Items[0].Kind == syntax.Operation && v.Items[0].Text != "()" {
			inner = "(" + inner + ")"
		}
		return "not " + inner
	case "=~", "!~":
		if kind := v.Items[1].Kind; kind != syntax.Regexp && kind != syntax.Text {
			c.refuse(at, "expected a /pattern/ after %s", v.Text)
		}
		operator := map[string]string{"=~": " matches ", "!~": " not matches "}[v.Text]
		return c.operand(at, v.Items[0]) + operator + quote(c.pattern(at, v.Items[1].Text))
	default:
		return c.operand(at, v.Items[0]) + " " + v.Text + " " + c.operand(at, v.Items[1])
	}
}

var (
	plainName     = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
	reservedWords = strings.Fields("and or not in matches contains let if else nil true false")
)

func fieldInCondition(name string) string {
	if plainName.MatchString(name) && !slices.Contains(reservedWords, name) {
		return name
	}
	return "field(" + strconv.Quote(name) + ")"
}

func (c *converter) operand(at syntax.Place, v syntax.Value) string {
	switch v.Kind {
	case syntax.Field:
		return fieldInCondition(c.readAt(at, v.Text))
	case syntax.Number:
		return v.Text
	case syntax.Text:
		return quote(v.Text)
	case syntax.List:
		items := make([]string, len(v.Items))
		for i, item := range v.Items {
			items[i] = c.operand(at, item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	default:
		c.refuse(at, "expected a field, text, a number or a list in this condition")
		return "nil"
	}
}

// quote prefers raw text to doubled backslashes.
func quote(text string) string {
	if strings.ContainsAny(text, `\"`) && strconv.CanBackquote(text) {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}

var rubySyntax = regexp.MustCompile(`\\.|\(\?[imx-]+[:)]|\[\^?(?:\\.|\[:\^?\w+:\]|[^\]\\])*\]|[$^]`)

// pattern turns Ruby's syntax into Go's, where ^ and $ match at lines only by a flag, and (?m) is (?s).
func (c *converter) pattern(at syntax.Place, ruby string) string {
	flags := ""
	converted := rubySyntax.ReplaceAllStringFunc(ruby, func(part string) string {
		switch {
		case part == "^", part == "$":
			flags = "(?m)"
		case part == `\/`:
			return "/"
		case part == `\h`:
			return `[[:xdigit:]]`
		case part == `\Z`:
			return `\n?\z`
		case part[0] == '(':
			return strings.ReplaceAll(part, "m", "s")
		case part[0] == '[' && strings.Contains(part, "&&"):
			c.refuse(at, "%s: a condition cannot intersect classes", part)
		}
		return part
	})
	return flags + converted
}
