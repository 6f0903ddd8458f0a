package git

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// An oracle answers questions about a repository's history by starting to fetch from
// it. It speaks protocol v0, which every host has, and in which each commit that a
// host has is acknowledged.
type oracle struct {
	*host
	offers capabilities // nil until the host has been asked
	anyRef string       // a ref's id; "" if the repository is empty
}

const detailedAcks = "multi_ack_detailed"

// greet reads the first line of the host's list of refs, and hangs up.
func (o *oracle) greet(ctx context.Context) error {
	if o.offers != nil {
		return nil
	}
	answer, err := o.ask(ctx, route{service: uploadPack, listing: true}, nil)
	if err != nil {
		return err
	}
	defer answer.Close()
	in := readPackets(answer)
	for range 3 { // the service's name and a flush come first
		p, err := in.more()
		if err != nil {
			return o.brokeOff(err)
		}
		if ref, offers, ok := strings.Cut(p.line(), "\x00"); ok {
			if id, _, _ := strings.Cut(ref, " "); !isZero(id) {
				o.anyRef = id
			}
			o.offers = strings.Split(offers, " ")
			return nil
		} else if line := p.line(); line != "" && !strings.HasPrefix(line, "# ") {
			return o.problemf(http.StatusBadGateway, "answered %q for its refs", line)
		}
	}
	o.offers = capabilities{}
	return nil
}

// lacks returns those of the commits that the repository does not have.
func (o *oracle) lacks(ctx context.Context, ids []string) ([]string, error) {
	if err := o.greet(ctx); err != nil || o.anyRef == "" {
		return ids, err
	}
	if !o.offers.has(detailedAcks) { // it would not say, so none counts as the agent's
		return nil, nil
	}
	answer, err := o.ask(ctx, route{service: uploadPack}, bytes.NewReader(append(o.question([]string{o.anyRef}, ids), flush...)))
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	common, err := readAcks(readPackets(answer))
	if err != nil {
		return nil, o.brokeOff(err)
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return common[id] }), nil
}

// reaches reports whether all of ids are among the tips and their ancestors. That is so
// if someone who has the tips would be sent no objects, and a pack starts with their number.
func (o *oracle) reaches(ctx context.Context, tips, ids []string) (bool, error) {
	if err := o.greet(ctx); err != nil || len(tips) == 0 {
		return false, err
	}
	answer, err := o.ask(ctx, route{service: uploadPack}, bytes.NewReader(appendPacket(o.question(ids, tips), "done\n")))
	if err != nil {
		return false, err
	}
	defer answer.Close()
	in := readPackets(answer)
	if _, err := readAcks(in); err != nil {
		return false, o.brokeOff(err)
	}
	objects, err := readPackHeader(in)
	if err != nil {
		return false, o.brokeOff(err)
	}
	return objects == 0, nil
}

// question returns a fetch's request, but for its last line.
func (o *oracle) question(wants, haves []string) (request []byte) {
	wishes := o.offers.only(detailedAcks, "no-progress", "filter", "object-format")
	request = appendPacket(request, "want "+wants[0]+" "+wishes.String()+"\n")
	for _, id := range wants[1:] {
		request = appendPacket(request, "want "+id+"\n")
	}
	if wishes.has("filter") {
		request = appendPacket(request, "filter blob:none\n") // spares the host some counting
	}
	request = append(request, flush...)
	for _, id := range haves {
		request = appendPacket(request, "have "+id+"\n")
	}
	return request
}

// readAcks returns the commits that the host says it has too.
func readAcks(in packets) (map[string]bool, error) {
	common := map[string]bool{}
	for {
		p, err := in.more()
		if err != nil {
			return nil, err
		}
		switch words := strings.Fields(p.line()); {
		case p.line() == "NAK" || len(words) == 2 && words[0] == "ACK":
			return common, nil
		case len(words) != 3 || words[0] != "ACK":
			return nil, fmt.Errorf("it said %q", p.line())
		case words[2] == "common": // whereas "ready" is said of any commit
			common[words[1]] = true
		}
	}
}
