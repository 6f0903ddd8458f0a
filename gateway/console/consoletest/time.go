package consoletest

import (
	"io"
	"net/http"
	"time"

	st "remit/gateway/server/servertest"
)

// Time returns how long a page takes to arrive whole, for a benchmark. Unlike [Client.Get], it does not parse it.
func (c *Client) Time(path string) time.Duration {
	c.t.Helper()
	r := st.Must(http.NewRequestWithContext(c.t.Context(), http.MethodGet, c.url+path, nil))(c.t)
	r.Header.Set("Accept", "text/html")
	start := time.Now()
	response, err := c.http.Do(r)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	st.Must(io.Copy(io.Discard, response.Body))(c.t)
	return time.Since(start)
}
