// Package client calls a gateway as a person, or as a runner.
package client

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/wire"
)

// Client is safe for concurrent use. An error from the gateway is a [*wire.Problem].
type Client struct {
	url, token string
	http       *http.Client
}

// New returns a client for the gateway at baseURL.
func New(baseURL, token string) *Client {
	return &Client{url: strings.TrimRight(baseURL, "/"), token: token, http: &http.Client{
		Transport: transport(),
		// Following one would turn a POST into a GET, or hand a secret to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// A request is a method and a path below a root, with what goes in them.
type request struct {
	method, path string
	root         string
	query        url.Values
	body         []byte
	contentType  string
	err          error // from building it
}

// to starts a request. The pattern has a %s for each id.
func to(pattern string, ids ...string) request {
	method, path, _ := strings.Cut(pattern, " ")
	r := request{method: method, root: "/api", path: path, query: url.Values{}}
	for _, id := range ids {
		if strings.Trim(id, ".") == "" {
			r.err = fmt.Errorf("%q is not an id", id)
		}
		r.path = strings.Replace(r.path, "%s", url.PathEscape(id), 1)
	}
	return r
}

// with gives a request a JSON body.
func with[T any](r request, body T) request {
	var err error
	r.contentType = "application/json"
	r.body, err = json.Marshal(body)
	r.err = errors.Join(r.err, err)
	return r
}

// where gives a request the query parameters that a struct's tags name.
func where[T any](r request, parameters T) request {
	for field, value := range reflect.ValueOf(parameters).Fields() {
		if t, isTime := reflect.TypeAssert[time.Time](value); isTime && !t.IsZero() {
			r.query.Set(field.Tag.Get("query"), t.Format(time.RFC3339Nano))
		} else if !value.IsZero() {
			r.query.Set(field.Tag.Get("query"), fmt.Sprint(value))
		}
	}
	return r
}

// A tool's result is passed on as it came, which need not be strict JSON.
var asItCame = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

func call[T any](ctx context.Context, c *Client, r request) (answer T, err error) {
	response, err := c.send(ctx, r)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	if err := json.UnmarshalRead(response.Body, &answer, asItCame); err != nil {
		return answer, fmt.Errorf("reading the answer from %s: %w", c.url, err)
	}
	return answer, nil
}

func (c *Client) send(ctx context.Context, r request) (*http.Response, error) {
	if r.err != nil {
		return nil, r.err
	}
	req, err := http.NewRequestWithContext(ctx, r.method, c.url+r.root+r.path+"?"+r.query.Encode(), bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	if r.contentType != "" {
		req.Header.Set("Content-Type", r.contentType)
	}
	response, err := c.http.Do(req)
	if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
		return nil, fmt.Errorf("the gateway at %s is not trusted: %w; REMIT_CA_FILE names a private authority", c.url, errors.Unwrap(err))
	} else if _, misnamed := errors.AsType[x509.HostnameError](err); misnamed {
		return nil, fmt.Errorf("the gateway at %s is not trusted: %w; REMIT_URL must have a name that is in its certificate", c.url, errors.Unwrap(err))
	} else if err != nil {
		return nil, fmt.Errorf("the gateway at %s did not answer: %w", c.url, errors.Unwrap(err))
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close()
	problem := new(wire.Problem)
	if json.UnmarshalRead(io.LimitReader(response.Body, 1<<20), problem) != nil || problem.Detail == "" {
		doubt := "is it a Remit gateway?"
		if response.StatusCode == http.StatusBadRequest && response.TLS == nil { // as a TLS server answers plain HTTP
			doubt = "if it has a certificate, REMIT_URL must start with https://"
		}
		problem = &wire.Problem{Status: response.StatusCode, Detail: fmt.Sprintf("%s answered %s; %s", c.url, response.Status, doubt)}
	}
	return nil, problem
}
