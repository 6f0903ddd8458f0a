package git

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"remit/gateway"
	"remit/gateway/mask"
)

// A relay passes on the answer to a fetch. It masks the text, and leaves the pack alone.
type relay struct {
	*exchange
	mask mask.Masker

	from      io.Reader
	out       []byte // waits until the host has no more ready
	progress  []byte // a line that has not ended, and so may end within a secret
	offersV2  bool   // whether the lines are capabilities
	packBytes int64
	failure   string // what the host gave as its error
}

func (r *relay) run(from io.Reader) error {
	r.from = from
	in := readPackets(r)
	for {
		if start, _ := in.Peek(len(packSignature)); string(start) == packSignature { // without a sideband
			return r.copyPack(in)
		}
		p, err := in.next()
		if errors.Is(err, io.EOF) {
			r.passProgress(len(r.progress))
			return r.send()
		} else if err != nil {
			return err
		}
		r.pass(p)
	}
}

// Read reads from the host, but first sends what is waiting, since the host may take its time.
func (r *relay) Read(p []byte) (int, error) {
	if len(r.out) > 0 {
		if err := r.send(); err != nil {
			return 0, err
		}
	}
	return r.from.Read(p)
}

func (r *relay) send() error {
	err := r.answer(r.out)
	r.out = r.out[:0]
	return err
}

func (r *relay) copyPack(in io.Reader) (err error) {
	if err = r.send(); err == nil {
		r.packBytes, err = io.Copy(r.exchange, in)
	}
	return err
}

func (r *relay) pass(p packet) {
	switch {
	case p.in(bandData):
		r.out, r.packBytes = append(r.out, p...), r.packBytes+int64(len(p.data())-len(bandData))
	case p.in(bandProgress):
		r.progress = append(r.progress, p.data()[len(bandProgress):]...)
		if len(r.progress) > maxPacket {
			r.passProgress(len(r.progress))
		}
		r.passProgress(bytes.LastIndexAny(r.progress, "\r\n") + 1)
	case len(p) == prefixSize:
		r.passProgress(len(r.progress))
		r.out = append(r.out, p...)
	default:
		r.passLine(string(r.mask.Bytes(p.data())))
	}
}

func (r *relay) passProgress(n int) {
	r.out = appendBand(r.out, bandProgress, r.mask.Bytes(r.progress[:n]))
	r.progress = r.progress[n:]
}

// passLine leaves out the offers that the gateway would not let git take up.
func (r *relay) passLine(data string) {
	line := strings.TrimSuffix(data, "\n")
	r.offersV2 = r.offersV2 || r.listing && line == "version 2"
	switch ref, offers, first := strings.Cut(line, "\x00"); {
	case r.offersV2 && !isOneOf(line, fetchOffers):
		return
	case first && r.service == receivePack:
		data = ref + "\x00" + capabilities(strings.Fields(offers)).only(pushOffers...).String() + "\n"
	case strings.HasPrefix(line, "ERR ") || strings.HasPrefix(line, bandError):
		r.failure = strings.TrimPrefix(line, bandError)
	}
	r.out = appendPacket(r.out, data)
}

func (r *relay) result() gateway.Result {
	switch {
	case r.failure != "":
		return gateway.Result{IsError: true, Note: "the host answered: " + r.failure}
	case r.packBytes > 0:
		return gateway.Result{Note: fmt.Sprintf("the host sent a pack of %d bytes", r.packBytes)}
	default:
		return gateway.Result{Note: "the host sent no pack, only what leads up to a fetch or a push"}
	}
}
