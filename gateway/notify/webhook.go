package notify

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/trust"
)

// call posts a notice as the Standard Webhooks specification has it. Its error has
// neither the URL, whose path may be a secret, nor anything that the receiver said.
func (n *Notifier) call(ctx context.Context, w roster.Webhook, id string, body []byte) error {
	signer, err := n.signer(w)
	if err != nil {
		return err
	}
	now := time.Now() // the receiver compares it with its own clock
	signature, err := signer.Sign(id, now, body)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, n.opts.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL, bytes.NewReader(body))
	if err != nil {
		return errors.New("the URL is malformed")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Remit")
	request.Header.Set(webhooks.HeaderWebhookID, id)
	request.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(webhooks.HeaderWebhookSignature, signature)

	// A transport alone follows no redirect.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: trust.TLS(w.CA), DisableKeepAlives: true}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return explain(ctx, err)
	}
	defer response.Body.Close()
	switch status := response.StatusCode; status / 100 {
	case 2:
		return nil
	case 3:
		return fmt.Errorf("it answered HTTP %d, and redirects are not followed", status)
	default:
		return fmt.Errorf("it answered HTTP %d %s", status, http.StatusText(status))
	}
}

func (n *Notifier) signer(w roster.Webhook) (*webhooks.Webhook, error) {
	secret, err := n.secret(w.Secret)
	if err != nil {
		return nil, err
	}
	const shortestKey = 24 // as the specification asks, though its library takes a single byte
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(strings.TrimSpace(secret), "whsec_"))
	if err != nil || len(key) < shortestKey {
		return nil, fmt.Errorf("the secret %s is not a signing key, which is whsec_ and then at least %d random bytes in base64", w.Secret, shortestKey)
	}
	return webhooks.NewWebhookRaw(key)
}

func (n *Notifier) secret(name string) (string, error) {
	value, err := n.g.Store.Secret(name)
	if errors.Is(err, store.ErrNotFound) {
		return "", fmt.Errorf("the secret %s is not set", name)
	}
	return value, err
}

// explain names a timeout, which would otherwise read as a closed connection.
func explain(ctx context.Context, err error) error {
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return errors.New("it did not answer in time")
	}
	return err
}
