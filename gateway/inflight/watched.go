package inflight

import "io"

// Watched returns a reader that calls alive after each read, so that a transfer that stands still can be ended.
func Watched(r io.Reader, alive func()) io.Reader { return watched{r, alive} }

type watched struct {
	io.Reader
	alive func()
}

func (w watched) Read(p []byte) (int, error) {
	defer w.alive()
	return w.Reader.Read(p)
}
