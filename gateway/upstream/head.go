package upstream

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// makeOpening has net/http write what all requests to the server begin with:
// the request line less its method, and the Host.
func (ss *sockets) makeOpening() (string, error) {
	req := &http.Request{Method: http.MethodGet, URL: ss.server, Header: http.Header{"User-Agent": nil}}
	write := req.Write
	if ss.forwarded() {
		write = req.WriteProxy
	}
	var head strings.Builder
	if write(&head) != nil { // its error could repeat the URL
		return "", errBadURL
	}
	return strings.TrimSuffix(strings.TrimPrefix(head.String(), req.Method), "\r\n"), nil
}

// writeHead writes the head of a request. As net/http does, it leaves out any given header that would address or frame it.
func (ss *sockets) writeHead(head *bytes.Buffer, method string, header http.Header, bodySize int) error {
	opening, err := ss.opening()
	if err != nil {
		return err
	}
	b := append(append(head.AvailableBuffer(), method...), opening...)
	for name, values := range header {
		if name == "Host" || name == "Content-Length" || name == "Transfer-Encoding" || name == "Trailer" {
			continue
		}
		for _, value := range values {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
				return fmt.Errorf("the header %q has a line break or another control character", name)
			}
			b = appendField(b, name, value)
		}
	}
	if method == http.MethodPost {
		b = appendField(b, "Content-Length", strconv.Itoa(bodySize))
	}
	head.Write(append(b, "\r\n"...))
	return nil
}

func appendField(b []byte, name, value string) []byte {
	return append(append(append(append(b, name...), ": "...), value...), "\r\n"...)
}
