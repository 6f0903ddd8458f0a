package git

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"remit/gateway"
	"remit/gateway/input"
	"remit/gateway/mask"
	"remit/gateway/plain"
)

const (
	maxReport = 4 << 20
	unpackOK  = "unpack ok"
)

// A report says what became of a push, in git's report-status.
type report struct {
	lines    []string // "unpack …", and then "ok REF" or "ng REF REASON" for each ref
	messages []byte   // from the host's hooks
}

// refusing returns a report that has git print a reason. If not all refs could be
// read, only that of the first line is sure to be printed.
func refusing(refs []input.Ref, reason string, allRead bool) report {
	r := report{lines: []string{unpackOK}}
	if !allRead || len(refs) == 0 {
		r.lines[0] = "unpack " + reason
	}
	for _, ref := range refs {
		r.lines = append(r.lines, "ng "+ref.Name+" "+reason)
	}
	return r
}

// readReport reads a host's whole answer, so that no secret is split when it is masked.
func readReport(from io.Reader, banded bool, m mask.Masker) (r report, err error) {
	in := readPackets(http.MaxBytesReader(nil, io.NopCloser(from), maxReport))
	if banded {
		var data []byte
		if data, r.messages, err = readBands(in); err != nil {
			return r, err
		}
		in, r.messages = readPackets(bytes.NewReader(data)), m.Bytes(r.messages)
	}
	for {
		p, err := in.more()
		switch {
		case err == nil && !p.isFlush():
			r.lines = append(r.lines, m.Text(p.line()))
		case err == nil && len(r.lines) > 0 && strings.HasPrefix(r.lines[0], "unpack "):
			return r, nil
		default:
			said := append([]string{strings.TrimSpace(string(r.messages))}, r.lines...)
			return r, fmt.Errorf("%w %q", cmp.Or(err, errors.New("there is no report")), plain.Shorten(strings.Join(said, " "), 500))
		}
	}
}

func readBands(in packets) (data, messages []byte, _ error) {
	for {
		p, err := in.next()
		switch {
		case errors.Is(err, io.EOF) || p.isFlush():
			return data, messages, nil
		case err != nil:
			return nil, nil, err
		case p.in(bandData):
			data = append(data, p.data()[len(bandData):]...)
		case p.in(bandProgress) || p.in(bandError):
			messages = append(messages, p.data()[len(bandProgress):]...)
		default:
			messages = append(messages, p.data()...)
		}
	}
}

func (r report) encode(banded bool) (data []byte) {
	for _, line := range r.lines {
		data = appendPacket(data, line+"\n")
	}
	if data = append(data, flush...); !banded {
		return data
	}
	return append(appendBand(appendBand(nil, bandProgress, r.messages), bandData, data), flush...)
}

// accepted returns the new ids of the refs that have moved.
func (r report) accepted(refs []input.Ref) (tips []string) {
	for _, ref := range refs {
		if slices.Contains(r.lines, "ok "+ref.Name) {
			tips = append(tips, ref.New)
		}
	}
	return tips
}

// result is an error only if no ref has moved.
func (r report) result() gateway.Result {
	moved := slices.ContainsFunc(r.lines, func(line string) bool { return strings.HasPrefix(line, "ok ") })
	return gateway.Result{IsError: !moved, Note: "the host answered: " + strings.ToValidUTF8(strings.Join(r.lines, "; "), "?")}
}
