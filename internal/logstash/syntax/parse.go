package syntax

import (
	"fmt"
	"strings"
)

// The limits of a file, far above what people write.
const (
	MaxBytes    = 1 << 20
	MaxDepth    = 50
	MaxBranches = 200
)

// Parse adds a file's sections to the pipeline.
func (p *Pipeline) Parse(file, text string) error {
	if len(text) > MaxBytes {
		return Place{File: file}.Problem(fmt.Errorf("over %d MiB, so it is no Logstash config", MaxBytes>>20))
	}
	s := &scanner{rest: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), at: Place{file, 1, 1}}
	for s.place(); s.rest != ""; s.place() {
		switch {
		case s.keyword("input"):
			p.Inputs = append(p.Inputs, s.block()...)
		case s.keyword("filter"):
			p.Filters = append(p.Filters, s.block()...)
		case s.keyword("output"):
			p.Outputs = append(p.Outputs, s.block()...)
		default:
			s.expected("input, filter or output")
		}
	}
	return s.err
}

func (s *scanner) block() (body []Statement) {
	defer s.nest()()
	opened := s.place()
	for s.need("{"); s.until("}", opened); {
		if at := s.place(); s.keyword("if") {
			body = append(body, Statement{Branches: s.branches(at)})
		} else {
			body = append(body, Statement{Plugin: Plugin{Place: at, Name: s.name("a plugin, if or }"), Settings: s.settings()}})
		}
	}
	return body
}

func (s *scanner) branches(at Place) (branches []Branch) {
	for len(branches) < MaxBranches {
		condition := s.condition()
		branches = append(branches, Branch{at, &condition, s.block()})
		if at = s.place(); !s.keyword("else") {
			return branches
		}
		if !s.keyword("if") {
			return append(branches, Branch{at, nil, s.block()})
		}
	}
	s.fail(at, "an if with over %d branches; a look-up table can take its place", MaxBranches)
	return nil
}

func (s *scanner) name(what string) string {
	if text, ok := s.delimited(`"'`); ok {
		return text
	}
	name := s.match(word)
	if name == "" {
		s.expected(what)
	}
	return name
}

func (s *scanner) settings() (settings []Setting) {
	opened := s.place()
	for s.need("{"); s.until("}", opened); {
		at, name := s.place(), s.name("a setting or }")
		s.need("=>")
		settings = append(settings, Setting{at, name, s.value()})
	}
	return settings
}

func (s *scanner) value() Value {
	defer s.nest()()
	if text, ok := s.delimited(`"'`); ok {
		return Value{Text: text}
	}
	if digits := s.match(number); digits != "" {
		return Value{Kind: Number, Text: digits}
	}
	if s.sees("{") {
		return Value{Kind: Hash, Settings: s.settings()}
	}
	if opened := s.place(); s.take("[") {
		list := Value{Kind: List}
		for s.until("]", opened) {
			if list.Items = append(list.Items, s.value()); !s.take(",") && !s.sees("]") {
				s.expected(", or ]")
			}
		}
		return list
	}
	name := s.name("a value")
	if s.sees("{") {
		return Value{Kind: Codec, Text: name, Settings: s.settings()}
	}
	return Value{Text: name}
}

// condition reads expressions that are joined by and, or, xor and nand. Its Items alternate between the two.
func (s *scanner) condition() Value {
	defer s.nest()()
	chain := Value{Kind: Operation, Text: "()", Items: []Value{s.expression()}}
	for joined := true; joined; {
		joined = false
		for _, operator := range []string{"and", "or", "xor", "nand"} {
			if s.keyword(operator) {
				chain.Items, joined = append(chain.Items, Value{Text: operator}, s.expression()), true
			}
		}
	}
	return chain
}

func (s *scanner) expression() Value {
	defer s.nest()()
	if s.take("!") {
		return Value{Kind: Operation, Text: "!", Items: []Value{s.expression()}}
	}
	if s.take("(") {
		defer s.need(")")
		return s.condition()
	}
	left := s.operand()
	if operator := s.comparison(); operator != "" {
		return Value{Kind: Operation, Text: operator, Items: []Value{left, s.operand()}}
	}
	return left
}

func (s *scanner) comparison() string {
	for _, operator := range []string{"==", "!=", "<=", ">=", "<", ">", "=~", "!~"} {
		if s.take(operator) {
			return operator
		}
	}
	if s.keyword("not") {
		s.need("in")
		return "not in"
	}
	if s.keyword("in") {
		return "in"
	}
	return ""
}

func (s *scanner) operand() Value {
	if text, ok := s.delimited("/"); ok {
		return Value{Kind: Regexp, Text: text}
	}
	if path := s.match(selector); path != "" {
		return Value{Kind: Field, Text: path}
	}
	if word().MatchString(s.rest) && !number().MatchString(s.rest) || s.sees("{") {
		s.expected("a [field], text in quotes, a number, a list or a /pattern/")
	}
	return s.value()
}
