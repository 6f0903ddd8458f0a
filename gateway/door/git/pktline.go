package git

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// A packet is one pkt-line: four hex digits that give its length, and its data.
// Go-git's scanner knows only protocol v0, and copies what it reads.
type packet []byte

const (
	flush     = "0000"
	delimiter = "0001"

	prefixSize = 4
	maxPacket  = 65520
)

// The channels of a response with a sideband.
const (
	bandData     = "\x01"
	bandProgress = "\x02"
	bandError    = "\x03"
)

func (p packet) isFlush() bool { return string(p) == flush }
func (p packet) data() []byte  { return p[prefixSize:] }
func (p packet) line() string  { return strings.TrimSuffix(string(p.data()), "\n") }

func (p packet) in(band string) bool { return len(p) > prefixSize && p[prefixSize] == band[0] }

// packets reads pkt-lines, and leaves whatever follows them to be read as it is.
type packets struct{ *bufio.Reader }

func readPackets(r io.Reader) packets { return packets{bufio.NewReaderSize(r, 2*maxPacket)} }

// next returns a packet that lasts until the next read. Its error is io.EOF only between packets.
func (r packets) next() (packet, error) {
	prefix, err := r.Peek(prefixSize)
	if err != nil {
		if len(prefix) > 0 {
			err = unexpected(err)
		}
		return nil, err
	}
	size, err := strconv.ParseUint(string(prefix), 16, 16)
	if err != nil || size == 3 || size > maxPacket {
		return nil, fmt.Errorf("%q is not the length of a pkt-line", prefix)
	}
	p, err := r.Peek(max(int(size), prefixSize)) // 0, 1 and 2 are marks without data
	if err != nil {
		return nil, unexpected(err)
	}
	_, err = r.Discard(len(p))
	return p, err
}

// more is next for where the stream must go on.
func (r packets) more() (packet, error) {
	p, err := r.next()
	return p, unexpected(err)
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// appendPacket appends data as one pkt-line, cut short if it does not fit.
func appendPacket(to []byte, data string) []byte {
	data = data[:min(len(data), maxPacket-prefixSize)]
	return append(fmt.Appendf(to, "%04x", prefixSize+len(data)), data...)
}

// appendBand appends data in pieces that fit even the smaller kind of sideband.
func appendBand(to []byte, band string, data []byte) []byte {
	for piece := range slices.Chunk(data, 1000-prefixSize-len(band)) {
		to = appendPacket(to, band+string(piece))
	}
	return to
}

// capabilities are what one side says that it can do, each a name or a name=value.
type capabilities []string

func (c capabilities) has(name string) bool { return slices.Contains(c, name) }

// only returns those of the capabilities that have one of the names.
func (c capabilities) only(names ...string) capabilities {
	return slices.DeleteFunc(slices.Clone(c), func(capability string) bool { return !isOneOf(capability, names) })
}

func isOneOf(capability string, names []string) bool {
	name, _, _ := strings.Cut(capability, "=")
	return slices.Contains(names, name)
}

func (c capabilities) String() string { return strings.Join(c, " ") }
