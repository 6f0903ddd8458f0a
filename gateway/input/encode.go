package input

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json"
)

// Encode writes the form in which the input is stored. It opens with what it
// shares with other inputs, its setting, and opening is the length of that.
func (in *Input) Encode(b *bytes.Buffer) (opening int, err error) {
	rest := *in
	rest.Args = nil // spliced in below: they can be megabytes, and are known to be valid
	var shared []byte
	if in.shared != nil {
		rest.set(Setting{})
		rest.Tool, rest.Origin = "", ""
		if shared, err = in.shared.json(); err != nil {
			return 0, fmt.Errorf("encoding the roster's facts: %w", err)
		}
		opening, _ = b.Write(shared[:len(shared)-len("}")])
	}
	start := b.Len()
	if err := json.MarshalWrite(b, &rest); err != nil {
		return 0, fmt.Errorf("encoding the policy's input: %w", err)
	}
	if opening > 0 {
		b.Bytes()[start] = ',' // the two objects are one
	}
	if in.Args != nil {
		const roomForRecord = 1024
		b.Truncate(b.Len() - len("}"))
		b.Grow(len(in.Args.json) + roomForRecord)
		b.WriteString(`,"args":`)
		b.Write(in.Args.json)
		b.WriteByte('}')
	}
	return opening, nil
}
