package secrecy_test

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
)

// piece is how much of a marker counts as a find, so that one that was cut short, or escaped in part, is still found.
const piece = 12

// A marker is a value that can be told from any other text.
type marker struct {
	kind, value string
	places      []string // how the names start of the places that must have it
	anywhere    bool     // other places may have it too
}

// A search keeps what went to each place, and looks for markers there. It shares no code with the gateway's masking.
type search struct {
	mu      sync.Mutex
	markers []marker
	places  map[string][]byte
}

// mark adds a secret, which must be found in those places and in no other.
func (s *search) mark(kind, value string, places ...string) string {
	s.add(marker{kind: kind, value: value, places: places})
	return value
}

func (s *search) add(m marker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.markers = append(s.markers, m)
}

func (s *search) keep(place string, text []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.places[place] = append(s.places[place], text...)
}

// writer returns one that keeps what it is given.
func (s *search) writer(place string) io.Writer { return placeWriter{s, place} }

type placeWriter struct {
	*search
	place string
}

func (w placeWriter) Write(p []byte) (int, error) {
	w.keep(w.place, p)
	return len(p), nil
}

// spellings returns the marker plain, in hexadecimal, and in both kinds of base64 at each alignment.
func (m marker) spellings() []string {
	all := []string{m.value, hex.EncodeToString([]byte(m.value))}
	for shift := range 3 {
		all = append(all, base64.RawStdEncoding.EncodeToString([]byte(m.value[shift:])), base64.RawURLEncoding.EncodeToString([]byte(m.value[shift:])))
	}
	return all
}

// finds returns, for each marker, the places that have a piece of it, each with the text around that.
func (s *search) finds() []map[string][]byte {
	var starts [1 << 16]bool // saves most look-ups
	owners, found := map[string]int{}, make([]map[string][]byte, len(s.markers))
	for i, m := range s.markers {
		found[i] = map[string][]byte{}
		for _, text := range m.spellings() {
			for ; len(text) >= piece; text = text[1:] {
				owners[text[:piece]], starts[int(text[0])<<8|int(text[1])] = i, true
			}
		}
	}
	for place, text := range s.places {
		for at := range len(text) - piece + 1 {
			if !starts[int(text[at])<<8|int(text[at+1])] {
				continue
			}
			if i, ok := owners[string(text[at:at+piece])]; ok && found[i][place] == nil {
				found[i][place] = bytes.Clone(text[max(0, at-200):min(len(text), at+60)])
			}
		}
	}
	return found
}

// check fails the test for each marker that is where it may not be, or is not where it must be.
func (s *search) check(t *testing.T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, found := range s.finds() {
		m, places := s.markers[i], slices.Sorted(maps.Keys(found))
		for _, want := range m.places {
			if !slices.ContainsFunc(places, func(place string) bool { return strings.HasPrefix(place, want) }) {
				t.Errorf("%s is not in %q, so its absence elsewhere proves nothing", m.kind, want)
			}
		}
		leaks := slices.DeleteFunc(places, func(place string) bool {
			return m.anywhere || slices.ContainsFunc(m.places, func(want string) bool { return strings.HasPrefix(place, want) })
		})
		if len(leaks) > 0 {
			t.Errorf("%s is in %q. The first has: %q", m.kind, leaks, found[leaks[0]])
		}
	}
}

func TestTheSearchFindsAMarkerInEachSpelling(t *testing.T) {
	value := newSecret()
	s := &search{places: map[string][]byte{"cut short": []byte(value[:piece]), "clean": []byte(newSecret())}}
	s.mark("a secret", value)
	for _, before := range []string{"", "a", "Bearer x"} {
		for _, text := range echoes(before + value) {
			s.keep(text, []byte(text))
		}
	}
	found := s.finds()[0]
	for place := range s.places {
		if (found[place] == nil) != (place == "clean") {
			t.Errorf("in %s it finds %q", place, found[place])
		}
	}
}
