package inflight

// Taken returns the bytes that are counted now, by what they are for.
func Taken() map[string]int64 {
	allBodies.mu.Lock()
	taken := map[string]int64{"bodies": allBodies.all, "on_disk": onDisk.Load()}
	allBodies.mu.Unlock()
	for name, r := range map[string]*room{"parsed": work, "results": results, "stored": stored, "exports": exports} {
		r.mu.Lock()
		taken[name] = r.taken
		r.mu.Unlock()
	}
	return taken
}
