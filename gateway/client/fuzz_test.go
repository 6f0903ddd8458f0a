package client_test

import (
	"bytes"
	"slices"
	"testing"

	"remit/gateway/client"
)

func FuzzAnExportThatIsCutShortNeverYieldsPartOfAnEntry(f *testing.F) {
	f.Add([]byte(`{"id":"1","effect":"allow","input":{"n":1e2}}`+"\r\n"+`{"id":"2","input":null}`+"\n"), uint(60))
	f.Fuzz(func(t *testing.T, export []byte, cut uint) {
		read := func(data []byte) (entries []string, failed bool) {
			for e, err := range client.ReadEntries(bytes.NewReader(data)) {
				if err != nil {
					return entries, true
				}
				entries = append(entries, e.ID+" "+e.Effect+" "+string(e.Input))
			}
			return entries, false
		}
		all, failed := read(export)
		start := bytes.TrimSpace(export[:cut%uint(len(export)+1)])
		some, noticed := read(start)
		if failed {
			return
		}
		if len(some) > len(all) || !slices.Equal(some, all[:len(some)]) || !noticed && len(start) > 0 && !bytes.HasSuffix(start, []byte("}")) {
			t.Fatalf("%q is read as %q", start, some)
		}
	})
}
