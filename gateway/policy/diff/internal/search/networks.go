package search

import (
	"net/netip"

	"github.com/open-policy-agent/opa/v1/ast"
)

// nearNetwork returns an ordinary address in a CIDR range, then its ends and the addresses beside them.
func nearNetwork(network netip.Prefix) []ast.Value {
	first := network.Masked().Addr()
	bytes := first.AsSlice()
	for bit := network.Bits(); bit < first.BitLen(); bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	last, _ := netip.AddrFromSlice(bytes)
	var values []ast.Value
	for _, address := range []netip.Addr{first.Next(), first, last, first.Prev(), last.Next()} {
		if address.IsValid() {
			values = append(values, ast.String(address.String()))
		}
	}
	return values
}
