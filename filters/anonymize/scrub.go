package anonymize

import (
	"net/netip"
	"strings"

	"earshot/event"
	"earshot/internal/addresses"
	"earshot/internal/percent"
)

// scrubber hides the addresses in any text. It hides what only looks like one too, such as a version with four parts.
type scrubber struct {
	drop               bool
	ipv4Bits, ipv6Bits int
}

// inAddress has 1 for the digits of addresses, and dot and colon for what joins them.
var inAddress = [256]uint32{
	'0': 1, '1': 1, '2': 1, '3': 1, '4': 1, '5': 1, '6': 1, '7': 1, '8': 1, '9': 1,
	'a': 1, 'b': 1, 'c': 1, 'd': 1, 'e': 1, 'f': 1, 'A': 1, 'B': 1, 'C': 1, 'D': 1, 'E': 1, 'F': 1,
	'.': dot, ':': colon,
}

const dot, colon = 2, 3

func (s scrubber) appendHidden(dst []byte, addr netip.Addr) []byte {
	bits := s.ipv6Bits
	if addr.Is4() {
		bits = s.ipv4Bits
	}
	if s.drop {
		bits = 0
	}
	return netip.PrefixFrom(addr, bits).Masked().Addr().AppendTo(dst)
}

func (s scrubber) scrub(e *event.Event, text string) string {
	var out []byte
	copied := 0
	for at := 0; ; {
		start, end, addr := nextAddress(text, at)
		if !addr.IsValid() {
			break
		}
		if out == nil {
			out = e.Scratch()
		}
		out = s.appendHidden(append(out, text[copied:start]...), addr)
		at, copied = end, end
	}
	if out == nil {
		return text
	}
	return e.Keep(append(out, text[copied:]...))
}

// nextAddress looks in each run of address bytes that has enough dots or colons.
func nextAddress(text string, at int) (start, end int, addr netip.Addr) {
	for at < len(text) {
		if inAddress[text[at]] == 0 {
			at += escapeLength(text[at:])
			continue
		}
		var counts [colon + 1]int
		for start = at; at < len(text) && inAddress[text[at]] != 0; at++ {
			counts[inAddress[text[at]]&3]++
		}
		if start > 0 && text[start-1]|0x20-'a' < 26 { // the end of a word, as in remote:
			start = at - len(strings.TrimLeft(text[start:at], "abcdefABCDEF"))
		}
		run := text[start:at]
		if counts[colon] >= 6 || counts[colon] >= 2 && strings.Contains(run, "::") {
			if from, to, addr := findIPv6(run); addr.IsValid() {
				return start + from, start + to, addr
			}
		}
		if counts[dot] >= 3 {
			if from, to, addr := findIPv4(run); addr.IsValid() {
				return start + from, start + to, addr
			}
		}
	}
	return 0, 0, netip.Addr{}
}

// escapeLength returns the length of an escape such as %20 or \x22, whose digits are no part of an address, and else 1.
func escapeLength(text string) int {
	switch {
	case text[0] == '%':
		if _, ok := percent.Hex(text[1:]); ok {
			return len("%20")
		}
		return 1
	case text[0] != '\\':
		return 1
	case strings.HasPrefix(text, `\u`):
		return len(`\u0022`)
	case strings.HasPrefix(text, `\x`):
		return len(`\x22`)
	default:
		return len(`\n`)
	}
}

// findIPv6 allows for a colon before the address, and a port or a full stop after it.
func findIPv6(run string) (from, to int, addr netip.Addr) {
	trimmed := strings.TrimRight(run, ".")
	for _, from := range [...]int{0, strings.IndexByte(trimmed, ':') + 1} {
		for _, to := range [...]int{len(trimmed), strings.LastIndexByte(trimmed, ':')} {
			if from >= to || !strings.ContainsAny(trimmed[from:to], "0123456789") { // as in std::vector
				continue
			}
			if addr, ok := addresses.ParseAddr(trimmed[from:to]); ok && strings.Count(trimmed[from:to], ":") > 1 {
				return from, to, addr
			}
		}
	}
	return 0, 0, netip.Addr{}
}

func findIPv4(run string) (from, to int, addr netip.Addr) {
	const longest = len("255.255.255.255")
	isDigit := func(i int) bool { return i >= 0 && i < len(run) && run[i]-'0' < 10 }
	for from = range len(run) {
		if !isDigit(from) || isDigit(from-1) {
			continue
		}
		dots := 0
		for to = from; to-from <= longest && (isDigit(to) || dots < 3 && isDigit(to+1) && run[to] == '.'); to++ {
			if run[to] == '.' {
				dots++
			}
		}
		if dots < 3 {
			continue
		}
		if addr, ok := addresses.ParseAddr(run[from:to]); ok {
			return from, to, addr
		}
	}
	return 0, 0, netip.Addr{}
}
