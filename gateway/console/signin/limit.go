package signin

import (
	"hash/maphash"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"remit/gateway/console/frame"
)

// A limiter gives each key a burst of attempts, and one more at every interval. Keys share
// 65,536 slots by a secret hash, so memory is bounded, and no flood of others makes it forget one.
type limiter struct {
	burst int
	every time.Duration
	seed  maphash.Seed

	mu   sync.Mutex
	full map[uint16]time.Time // when each slot has its whole burst again
}

func newLimiter(burst int, every time.Duration) *limiter {
	return &limiter{burst: burst, every: every, seed: maphash.MakeSeed(), full: map[uint16]time.Time{}}
}

func (l *limiter) slot(key string) uint16 { return uint16(maphash.String(l.seed, key)) }

// take uses up an attempt, or says how long it is until there is one.
func (l *limiter) take(key string, now time.Time) (wait time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	owed := max(l.full[l.slot(key)].Sub(now), 0) + l.every
	if wait = max(owed-time.Duration(l.burst)*l.every, 0); wait == 0 {
		l.full[l.slot(key)] = now.Add(owed)
	}
	return wait
}

func (l *limiter) giveBack(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.full[l.slot(key)] = l.full[l.slot(key)].Add(-l.every)
}

// attempt counts a try against the visitor's address and any account. It counts
// beforehand, so that tries at the same moment gain nothing; succeeded takes it back.
func (d *desk) attempt(v *frame.Visit, account string) (succeeded func(), _ error) {
	now, from := v.Gateway.Now(), networkOf(d.addressOf(v))
	wait := d.addresses.take(from, now)
	if wait == 0 && account != "" {
		if wait = d.accounts.take(account, now); wait > 0 {
			d.addresses.giveBack(from)
		}
	}
	if wait > 0 {
		v.Writer.Header().Set("Retry-After", strconv.Itoa(int(wait/time.Second)+1))
		return nil, frame.Fail(http.StatusTooManyRequests, "Wait a minute, and try again.")
	}
	return func() {
		if d.addresses.giveBack(from); account != "" {
			d.accounts.giveBack(account)
		}
	}, nil
}

// addressOf returns the nearest hop that is not a trusted proxy. What is further away could be made up.
func (d *desk) addressOf(v *frame.Visit) netip.Addr {
	address := parseHop(v.RemoteAddr)
	for _, hop := range slices.Backward(strings.Split(strings.Join(v.Header.Values("X-Forwarded-For"), ","), ",")) {
		trusted := slices.ContainsFunc(d.Proxies, func(p netip.Prefix) bool { return p.Contains(address) })
		if !trusted || !parseHop(hop).IsValid() {
			break
		}
		address = parseHop(hop)
	}
	return address
}

// parseHop reads an address with or without a port. Anything else gives the zero address.
func parseHop(text string) netip.Addr {
	text = strings.TrimSpace(text)
	address, _ := netip.ParseAddr(text)
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}

// networkOf counts a /64 as one address, since a single machine may have all of it.
func networkOf(address netip.Addr) string {
	return netip.PrefixFrom(address, min(address.BitLen(), 64)).Masked().String()
}
