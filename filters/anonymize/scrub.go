package anonymize

import (
	"net/netip"
	"strings"

	"earshot/event"
	"earshot/internal/addresses"
)

// scrubber hides the addresses in any text. It hides what only looks like one too, such as a version with four parts.
type scrubber struct {
	drop               bool
	ipv4Bits, ipv6Bits int
}

// inAddress has 1 for the digits of addresses, and dot and colon for what joins them.
var inAddress = [256]uint8{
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
	out, copied := e.Scratch(), 0
	hide := func(start, end int, addr netip.Addr) {
		out, copied = s.appendHidden(append(out, text[copied:start]...), addr), end
	}
	for at := 0; at < len(text); at++ {
		if inAddress[text[at]] < dot {
			continue
		}
		start := runStart(text, copied, at)
		var counts [colon + 1]int
		for ; at < len(text) && inAddress[text[at]] != 0; at++ {
			counts[inAddress[text[at]]]++
		}
		if counts[colon] >= 6 || counts[colon] >= 2 && strings.Contains(text[start:at], "::") {
			if from, to, addr := findIPv6(text[start:at]); addr.IsValid() {
				hide(start+from, start+to, addr)
				start = copied
			}
		}
		for counts[dot] >= 3 {
			from, to, addr := findIPv4(text[start:at])
			if !addr.IsValid() {
				break
			}
			hide(start+from, start+to, addr)
			start = copied
		}
	}
	if copied == 0 {
		return text
	}
	return e.Keep(append(out, text[copied:]...))
}

// runStart goes back from a dot or colon over the digits before it, but not over those
// of an escape such as %20 or \x22, nor over the end of a word, as in remote:.
func runStart(text string, limit, joiner int) int {
	start := joiner
	for start > limit && inAddress[text[start-1]] == 1 {
		start--
	}
	switch before := text[:start]; {
	case strings.HasSuffix(before, "%"), strings.HasSuffix(before, `\x`):
		start += 2
	case strings.HasSuffix(before, `\u`):
		start += 4
	case strings.HasSuffix(before, `\`):
		start++
	case start > 0 && text[start-1]|0x20-'a' < 26 && !strings.ContainsAny(text[start:joiner], "0123456789"):
		start = joiner
	}
	return min(start, joiner)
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
