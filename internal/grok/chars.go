package grok

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// members is the inside of a character class, in regexp2's syntax.
type members struct {
	in      string
	negated bool
	out     string // for a negated ASCII shorthand, all that it does hold
}

func (c members) expr() string {
	if c.negated {
		return "[^" + c.in + "]"
	}
	return "[" + c.in + "]"
}

// shorthand returns \d and its kin, which in Joni hold ASCII alone.
func shorthand(letter byte) (members, bool) {
	const rest = `-\x{10ffff}`
	c := members{negated: letter < 'a'}
	switch letter {
	case 'd', 'D':
		c.in, c.out = `0-9`, `\x00-/:`+rest
	case 's', 'S':
		c.in, c.out = `\t-\r\x20`, `\x00-\x08\x0e-\x1f!`+rest
	case 'w', 'W':
		c.in, c.out = `0-9A-Z_a-z`, `\x00-/:-@\x5b-\x5e\x60\x7b`+rest
	case 'h', 'H':
		c.in, c.out = `0-9A-Fa-f`, `\x00-/:-@G-\x60g`+rest
	default:
		return c, false
	}
	return c, true
}

// posixClasses serve [[:alpha:]] and \p{Alpha}, which in Joni reach beyond ASCII.
var posixClasses = map[string]string{
	"alpha":  `\p{L}\p{Nl}\p{Other_Alphabetic}`,
	"alnum":  `\p{L}\p{Nl}\p{Other_Alphabetic}\p{Nd}`,
	"word":   `\p{L}\p{M}\p{Nl}\p{Nd}\p{Pc}`,
	"digit":  `\p{Nd}`,
	"upper":  `\p{Lu}\p{Other_Uppercase}`,
	"lower":  `\p{Ll}\p{Other_Lowercase}`,
	"space":  `\s`,
	"blank":  `\t\p{Zs}`,
	"cntrl":  `\p{Cc}`,
	"punct":  `\p{P}$+<=>\^\x60|~`,
	"graph":  `\p{L}\p{M}\p{N}\p{P}\p{S}\p{Cf}\p{Co}`,
	"print":  `\p{L}\p{M}\p{N}\p{P}\p{S}\p{Cf}\p{Co}\p{Z}`,
	"xdigit": `0-9A-Fa-f`,
	"ascii":  `\x00-\x7f`,
}

var (
	posixSyntax    = regexp.MustCompile(`^\[:(\^?)([a-z]+):\]`)
	propertySyntax = regexp.MustCompile(`^([pP])\{(\^?)([\w -]+)\}`)
	backRefSyntax  = regexp.MustCompile(`^k[<']([^>']+)[>']`)
	codeSyntax     = regexp.MustCompile(`^(?:x\{([[:xdigit:]]{1,6})\}|u([[:xdigit:]]{4})|x([[:xdigit:]]{1,2})|([0-7]{1,3})|c([@-_a-z]))`)
	wideSyntax     = regexp.MustCompile(`^x[c-fC-F][[:xdigit:]](?:\\x[89abAB][[:xdigit:]])+`)
)

// quote writes a character so that it means itself, in a class or out of one.
func quote(ch rune) string {
	if ch < utf8.RuneSelf && (unicode.IsLetter(ch) || unicode.IsDigit(ch)) {
		return string(ch)
	}
	return `\x{` + strconv.FormatInt(int64(ch), 16) + `}`
}

// escape reads what follows a backslash outside a class.
func (r *reader) escape() (part, error) {
	if r.rest == "" {
		return part{}, errors.New(`the pattern ends in \: write \\ to match the character`)
	}
	if class, ok := r.escapedClass(); ok {
		return part{expr: "(?-i:" + class.expr() + ")"}, nil
	}
	if groups := r.takeMatch(backRefSyntax); groups != nil {
		return r.backReference(groups[1])
	}
	switch letter := r.rest[0]; {
	case strings.IndexByte("AbBGRXzZ", letter) >= 0:
		return part{expr: `\` + string(r.takeRune())}, nil
	case letter == 'K' || strings.HasPrefix(r.rest, "g<"):
		return part{}, fmt.Errorf(`\%c is not supported`, letter)
	case '1' <= letter && letter <= '9' && len(r.rest)-len(strings.TrimLeft(r.rest, "01234567")) < 3:
		return part{}, fmt.Errorf(`\%c refers to a group by number: name the group, (?<name>...), and write \k<name>`, letter)
	}
	return part{expr: quote(r.escapedChar()), literal: true}, nil
}

func (r *reader) escapedClass() (members, bool) {
	if class, ok := shorthand(r.rest[0]); ok {
		r.rest = r.rest[1:]
		return class, true
	}
	groups := r.takeMatch(propertySyntax)
	if groups == nil {
		return members{}, false
	}
	in, ok := posixClasses[strings.ToLower(groups[3])]
	if !ok {
		in = `\p{` + groups[3] + `}`
	}
	return members{in: in, negated: (groups[1] == "P") != (groups[2] == "^")}, true
}

// escapedChar reads the character that follows a backslash. An unknown escape is the character itself.
func (r *reader) escapedChar() rune {
	if bytes := wideSyntax.FindString(r.rest); bytes != "" { // \xC3\xA9 spells one character in UTF-8
		text, _ := strconv.Unquote(`"\` + bytes + `"`)
		ch, size := utf8.DecodeRuneInString(text)
		r.rest = r.rest[4*size-1:]
		return ch
	}
	if groups := r.takeMatch(codeSyntax); groups != nil {
		digits, base := groups[1]+groups[2]+groups[3], 16
		if groups[5] != "" {
			return rune(groups[5][0] & 0x1f)
		} else if digits == "" {
			digits, base = groups[4], 8
		}
		code, _ := strconv.ParseInt(digits, base, 32) // codeSyntax admits only digits that fit
		return rune(code)
	}
	ch := r.takeRune()
	if i := strings.IndexRune("abefnrtv", ch); i >= 0 {
		return rune("\a\b\x1b\f\n\r\t\v"[i])
	}
	return ch
}

// union is a class, or one side of its &&: plain members, and nested classes that cannot be merged with them.
type union struct {
	plain  string
	nested []string
}

func (u *union) add(c members, m modes) {
	switch {
	case !c.negated:
		u.plain += c.in
	case c.out != "" && !m.ignoreCase: // ignoring case, the Kelvin sign would bring in k
		u.plain += c.out
	default:
		u.nested = append(u.nested, c.expr())
	}
}

func (u *union) expr() string {
	options := u.nested
	if u.plain != "" {
		options = append(options, "["+u.plain+"]")
	}
	if len(options) == 1 {
		return options[0]
	}
	return "(?>" + strings.Join(options, "|") + ")"
}

// class reads what follows a [. Joni's nested classes and && have no
// counterpart in regexp2, so they become alternatives and look-aheads.
func (r *reader) class(m modes) (string, error) {
	if r.depth++; r.depth > maxDepth {
		return "", fmt.Errorf("classes nest more than %d deep", maxDepth)
	}
	negated := r.take("^")
	var all union
	var conditions string
	for first := true; first || !r.take("]"); first = false {
		if r.take("&&") {
			conditions, all = conditions+"(?="+all.expr()+")", union{}
		} else if err := r.classItem(&all, m); err != nil {
			return "", err
		}
	}
	r.depth--
	switch {
	case conditions == "" && all.nested == nil:
		return members{in: all.plain, negated: negated}.expr(), nil
	case negated:
		return "(?:(?!" + conditions + all.expr() + ")(?s:.))", nil
	default:
		return "(?:" + conditions + all.expr() + ")", nil
	}
}

func (r *reader) classItem(into *union, m modes) error {
	if r.parts++; r.parts > maxParts {
		return errTooLarge
	}
	if r.rest == "" || r.rest == `\` {
		return errors.New(`a [ is never closed: write \[ to match the character`)
	}
	if strings.HasPrefix(r.rest, "%{") {
		if groups := referenceSyntax.FindStringSubmatch(r.rest); groups != nil && groups[3] != "" {
			return fmt.Errorf(`%s is inside a character class: write \[ and \] to match brackets`, groups[0])
		}
	}
	if r.rest[0] == '[' {
		return r.nestedClass(into, m)
	}
	if start := r.rest; r.take(`\`) {
		if class, ok := r.escapedClass(); ok {
			into.add(class, m)
			return nil
		}
		r.rest = start
	}
	low := r.classChar()
	into.plain += quote(low)
	if len(r.rest) > 2 && r.rest[0] == '-' && r.rest[1] != ']' && r.rest[1] != '[' {
		if _, isClass := shorthand(r.rest[2]); r.rest[1] == '\\' && isClass {
			return nil
		}
		r.take("-")
		high := r.classChar()
		if high < low {
			return fmt.Errorf(`the range %c-%c runs backwards: write \- to match a hyphen`, low, high)
		}
		into.plain += "-" + quote(high)
	}
	return nil
}

func (r *reader) nestedClass(into *union, m modes) error {
	if groups := r.takeMatch(posixSyntax); groups != nil {
		in, ok := posixClasses[groups[2]]
		if !ok {
			return fmt.Errorf("%s is not a POSIX class such as [:alpha:] or [:digit:]", groups[0])
		}
		into.add(members{in: in, negated: groups[1] != ""}, m)
		return nil
	}
	r.take("[")
	nested, err := r.class(m)
	into.nested = append(into.nested, nested)
	return err
}

func (r *reader) classChar() rune {
	if r.take(`\`) {
		return r.escapedChar()
	}
	return r.takeRune()
}
