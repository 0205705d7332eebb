// Package addresses reads client addresses as logs write them, and lists of
// addresses and networks as people save them.
package addresses

import (
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"

	"earshot/internal/config"
)

// Unix is how nginx logs a client on a Unix socket. It may stand in a List.
const Unix = "unix:"

// ParseAddr reads one address, with or without brackets and a port. It unmaps
// an IPv4-mapped address and drops a zone.
func ParseAddr(text string) (netip.Addr, bool) {
	if strings.HasPrefix(text, "[") {
		text, _, _ = strings.Cut(text[1:], "]")
	} else if host, port, found := strings.Cut(text, ":"); found && !strings.Contains(port, ":") {
		text = host
	}
	addr, err := netip.ParseAddr(text)
	if err != nil || addr.Is4() {
		return addr, err == nil
	}
	return addr.Unmap().WithZone(""), true
}

// IsPlainIPv4 reports whether text is an IPv4 address as ParseAddr's result would print.
func IsPlainIPv4(text string) bool {
	if strings.IndexByte(text, ':') >= 0 {
		return false
	}
	_, err := netip.ParseAddr(text)
	return err == nil
}

// List is a set of addresses. The zero List, and a nil one, are empty.
type List struct {
	prefixes []netip.Prefix // sorted and disjoint
	unix     bool
}

// Parse reads entries that are each addresses, CIDRs or ranges (a-b), separated
// by commas or spaces, or the path of a file of them. Relative paths start from dir.
func Parse(entries []string, dir string) (*List, error) {
	list := &List{}
	var problems []error
	for _, entry := range entries {
		problems = append(problems, list.addEntry(entry, dir))
	}
	list.settle()
	return list, errors.Join(problems...)
}

// UnmarshalConfig lets an option be a List: one entry, or a list of them.
func (l *List) UnmarshalConfig(n config.Node) error {
	var problems []error
	for _, item := range n.Items() {
		var entry string
		err := config.Decode(item, &entry)
		if err == nil {
			err = l.addEntry(entry, n.Source.Dir)
		}
		problems = append(problems, item.Place(err))
	}
	l.settle()
	return errors.Join(problems...)
}

func (l *List) addEntry(entry, dir string) error {
	words := wordsOf(entry)
	if !slices.ContainsFunc(words, func(word string) bool { return !l.addWord(word) }) {
		return nil
	}
	path := entry
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return l.addFile(entry, path)
}

// addWord reports false for a word that is no address, network or range.
func (l *List) addWord(word string) bool {
	if word == Unix {
		l.unix = true
		return true
	}
	if strings.Contains(word, "/") {
		prefix, err := netip.ParsePrefix(word)
		if err != nil {
			return false
		}
		if prefix.Addr().Is4In6() && prefix.Bits() >= 96 {
			prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-96)
		}
		l.prefixes = append(l.prefixes, prefix.Masked())
		return true
	}
	from, to, isRange := strings.Cut(word, "-")
	if !isRange {
		to = from
	}
	first, firstOK := ParseAddr(from)
	last, lastOK := ParseAddr(to)
	if !firstOK || !lastOK || first.Is4() != last.Is4() || last.Less(first) {
		return false
	}
	l.addRange(first, last)
	return true
}

// addRange covers a range with the widest networks that fit.
func (l *List) addRange(first, last netip.Addr) {
	for first.IsValid() && !last.Less(first) {
		prefix := netip.PrefixFrom(first, first.BitLen())
		for prefix.Bits() > 0 {
			wider := netip.PrefixFrom(first, prefix.Bits()-1)
			if wider != wider.Masked() || last.Less(Last(wider)) {
				break
			}
			prefix = wider
		}
		l.prefixes, first = append(l.prefixes, prefix), Last(prefix).Next()
	}
}

// Last returns the highest address of a network.
func Last(prefix netip.Prefix) netip.Addr {
	raw := prefix.Addr().AsSlice()
	for bit := prefix.Bits(); bit < 8*len(raw); bit++ {
		raw[bit/8] |= 0x80 >> (bit % 8)
	}
	last, _ := netip.AddrFromSlice(raw)
	return last
}

// settle sorts the networks and leaves out those inside another.
func (l *List) settle() {
	slices.SortFunc(l.prefixes, netip.Prefix.Compare)
	kept := l.prefixes[:0]
	for _, prefix := range l.prefixes {
		if len(kept) == 0 || !kept[len(kept)-1].Overlaps(prefix) {
			kept = append(kept, prefix)
		}
	}
	l.prefixes = kept
}

// Empty reports whether the list holds nothing.
func (l *List) Empty() bool { return l == nil || len(l.prefixes) == 0 && !l.unix }

// Prefixes returns the list as sorted networks that do not overlap, IPv4 first.
func (l *List) Prefixes() []netip.Prefix {
	if l == nil {
		return nil
	}
	return l.prefixes
}

// Contains reports whether an address from ParseAddr is in the list.
func (l *List) Contains(addr netip.Addr) bool {
	prefixes := l.Prefixes()
	i, exact := slices.BinarySearchFunc(prefixes, addr, func(p netip.Prefix, a netip.Addr) int { return p.Addr().Compare(a) })
	return exact || i > 0 && prefixes[i-1].Contains(addr)
}

// ContainsText is Contains for an address as it is logged.
func (l *List) ContainsText(text string) bool {
	if l.Empty() {
		return false
	}
	if text == Unix {
		return l.unix
	}
	addr, ok := ParseAddr(text)
	return ok && l.Contains(addr)
}

func notAnAddress(text string) error {
	return fmt.Errorf("expected an address (192.0.2.7), a network (192.0.2.0/24) or a range (192.0.2.1-192.0.2.9), found %.60q", text)
}
