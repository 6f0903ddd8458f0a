package client

import (
	"bufio"
	"bytes"
	"encoding/json"
	"testing"
)

func FuzzABatchOfTheStreamIsWholeLinesUpToItsCursor(f *testing.F) {
	f.Add([]byte(`{"cursor":"1-a"}` + "\n\n" + `{"cursor":"2-b","record":{}}` + "\n" + `{"cursor":"3-c"}`))
	f.Fuzz(func(t *testing.T, stream []byte) {
		var taken []byte
		for lines, err := bufio.NewReaderSize(bytes.NewReader(stream), 64), error(nil); err == nil; {
			var batch []byte
			var cursor string
			if batch, cursor, err = readBatch(lines, 32); len(batch) == 0 {
				continue
			}
			var last map[string]json.RawMessage
			var want string
			_ = json.Unmarshal(batch[bytes.LastIndexByte(batch[:len(batch)-1], '\n')+1:], &last) // or else there is no cursor
			if json.Unmarshal(last["cursor"], &want) != nil || cursor != want || !bytes.HasSuffix(batch, []byte("\n")) {
				t.Fatalf("%q is handed over with the cursor %q", batch, cursor)
			}
			taken = append(taken, batch...)
		}
		joined := func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("\n"), nil) }
		if !bytes.HasPrefix(joined(stream), joined(taken)) {
			t.Fatalf("%q is handed over as %q", stream, taken)
		}
	})
}
