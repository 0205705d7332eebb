package query

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"

	"earshot/internal/duck"
)

// NetworkSet tells quickly whether an address is in any of many networks.
type NetworkSet struct {
	networks map[netip.Prefix]bool
	lengths  []int
}

// NewNetworkSet indexes the networks.
func NewNetworkSet(networks []netip.Prefix) NetworkSet {
	set := NetworkSet{networks: map[netip.Prefix]bool{}}
	for _, network := range networks {
		set.networks[network.Masked()] = true
		if !slices.Contains(set.lengths, network.Bits()) {
			set.lengths = append(set.lengths, network.Bits())
		}
	}
	return set
}

// Has is false for text that is no address.
func (s NetworkSet) Has(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && slices.ContainsFunc(s.lengths, func(bits int) bool {
		network, err := address.Unmap().Prefix(bits)
		return err == nil && s.networks[network]
	})
}

var tables atomic.Int64

// NewTableName returns a name that no other table of a session has.
func NewTableName() string { return fmt.Sprintf("query_%d", tables.Add(1)) }

// inNetworks tests each different address once, in Go: the embedded DuckDB has no type for addresses.
func (s Scope) inNetworks(ctx context.Context, f Filter) (string, error) {
	if len(f.Networks) == 0 {
		return "false", nil
	}
	address := s.Field(f.Field).As(Text)
	rows, err := s.Session.DB.QueryContext(ctx, fmt.Sprintf("SELECT DISTINCT %s FROM %s WHERE %s", address, s.From, mayBeIn(address, f.Networks)))
	if err != nil {
		return "", s.Session.Explain(err)
	}
	defer rows.Close()
	name := NewTableName()
	table, err := s.Session.NewTable(ctx, name, []duck.Column{{Name: "address", Type: duck.Text}})
	if err != nil {
		return "", err
	}
	for set := NewNetworkSet(f.Networks); err == nil && rows.Next(); {
		var text string
		if err = rows.Scan(&text); err == nil && set.Has(text) {
			err = table.Append(text)
		}
	}
	return fmt.Sprintf("(%s IN (SELECT address FROM %s))", address, name), errors.Join(err, rows.Err(), table.Close())
}

// mayBeIn is a cheap test, on an IPv4 address's first number, that spares Go most addresses.
func mayBeIn(address string, networks []netip.Prefix) string {
	tests := []string{fmt.Sprintf("contains(%s, ':')", address)}
	for _, network := range networks {
		switch {
		case !network.Addr().Is4():
		case network.Bits() < 8 || len(tests) > 16:
			return address + " IS NOT NULL"
		default:
			if test := fmt.Sprintf("starts_with(%s, '%d.')", address, network.Addr().As4()[0]); !slices.Contains(tests, test) {
				tests = append(tests, test)
			}
		}
	}
	return strings.Join(tests, " OR ")
}
