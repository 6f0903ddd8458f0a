package roster

import (
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

var (
	// As a browser maps names. Hosts such as r3---a.example.com and my_app.example.com are in real use.
	hostMapping = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false))
	hostName    = regexp.MustCompile(`^([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}$`)
	// Some resolvers read 2130706433, 127.1 or 0x7f.0.0.1 as an address.
	endsInNumber = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)
)

// NormalHost returns the one spelling of a host in which it is listed, judged
// and dialled: an IP address, or a name in lower-case ASCII without a final dot.
func NormalHost(host string) (string, error) {
	const maxName = 253
	if addr, err := netip.ParseAddr(host); err == nil && addr.Zone() == "" {
		return addr.Unmap().String(), nil
	}
	name, err := hostMapping.ToASCII(host)
	if name = strings.TrimSuffix(name, "."); err != nil || !utf8.ValidString(host) || len(name) > maxName || !hostName.MatchString(name) || endsInNumber.MatchString(name) {
		return "", fmt.Errorf("%s is not a host name, such as docs.example.com", quote(host))
	}
	return name, nil
}
