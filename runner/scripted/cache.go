package scripted

import "sync"

const (
	minCached  = 1024    // tokens: no provider caches less
	cacheStep  = 128     // tokens: automatic caches match in such steps
	lookBack   = 20      // blocks that Anthropic tries, from a breakpoint back
	generation = 1 << 17 // prefixes
)

// A cache remembers the hashes of prompts' prefixes. Nothing expires with time;
// what has gone unused for a whole generation is dropped.
type cache struct {
	mu         sync.Mutex
	young, old map[uint64]bool
}

// A bill is a request's usage.
type bill struct {
	usage     Usage
	hourWrite int // the part of CacheWrite that is kept for an hour
}

// use bills p's input, and caches what the provider would.
func (c *cache) use(p *prompt) bill {
	c.mu.Lock()
	defer c.mu.Unlock()
	var b bill
	if p.explicitCache {
		b = c.useBreakpoints(p)
	} else {
		for _, at := range p.prefixes {
			if c.has(at) {
				b.usage.CacheRead = at.tokens / cacheStep * cacheStep
			}
			c.add(at)
		}
	}
	b.usage.Input = p.tokens - b.usage.CacheRead - b.usage.CacheWrite
	return b
}

func (c *cache) useBreakpoints(p *prompt) bill {
	var b bill
	for _, point := range p.breakpoints {
		for _, at := range p.prefixes[max(0, point.prefix+1-lookBack) : point.prefix+1] {
			if c.has(at) {
				b.usage.CacheRead = max(b.usage.CacheRead, at.tokens)
			}
		}
	}
	for _, point := range p.breakpoints {
		at := p.prefixes[point.prefix]
		c.add(at)
		if at.tokens < minCached || at.tokens <= b.usage.CacheRead {
			continue
		}
		b.usage.CacheWrite = at.tokens - b.usage.CacheRead
		if point.hour {
			b.hourWrite = b.usage.CacheWrite
		}
	}
	return b
}

func (c *cache) has(at prefix) bool { return c.young[at.hash] || c.old[at.hash] }

func (c *cache) add(at prefix) {
	if at.tokens < minCached {
		return
	}
	if c.young == nil || len(c.young) >= generation {
		c.young, c.old = map[uint64]bool{}, c.young
	}
	c.young[at.hash] = true
}
