package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"net/url"
	"strings"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"remit/gateway/mask"
	"remit/gateway/roster"
	"remit/gateway/trust"
	"remit/gateway/wire"
)

func (n *Notifier) mail(ctx context.Context, config *roster.Mail, to, id string, notices []wire.Notice) error {
	from, err := mail.ParseAddress(config.From)
	if err != nil {
		return err
	}
	text := n.compose(from, to, id, notices)
	return n.converse(ctx, config, func(c *smtp.Client) error { return c.SendMail(from.Address, []string{to}, bytes.NewReader(text)) })
}

// compose writes plain text, so that nothing in it can be markup.
func (n *Notifier) compose(from *mail.Address, to, id string, notices []wire.Notice) []byte {
	subject := notices[0].Data.Summary
	if len(notices) > 1 {
		subject = fmt.Sprintf("%d notices", len(notices))
	}
	var text bytes.Buffer
	for _, header := range [][2]string{
		{"From", from.String()},
		{"To", (&mail.Address{Address: to}).String()},
		{"Subject", mime.QEncoding.Encode("utf-8", "[Remit] "+subject)},
		{"Date", n.g.Now().Format(time.RFC1123Z)},
		{"Message-ID", "<" + id + from.Address[strings.LastIndex(from.Address, "@"):] + ">"},
		{"Auto-Submitted", "auto-generated"},
		{"MIME-Version", "1.0"},
		{"Content-Type", "text/plain; charset=utf-8"},
		{"Content-Transfer-Encoding", "quoted-printable"},
	} {
		fmt.Fprintf(&text, "%s: %s\r\n", header[0], header[1])
	}
	text.WriteString("\r\n")
	const mostListed = 50
	body := quotedprintable.NewWriter(&text)
	for _, notice := range notices[:min(len(notices), mostListed)] {
		fmt.Fprintf(body, "%s.\n%s\n\n", notice.Data.Summary, strings.TrimSpace(notice.Data.Detail+"\n"+notice.Data.Link))
	}
	if len(notices) > mostListed {
		fmt.Fprintf(body, "And %d more.\n%s/\n", len(notices)-mostListed, n.opts.PublicURL)
	}
	_ = body.Close() // a buffer does not fail
	return text.Bytes()
}

// converse signs in to the mail server and calls use, all within the timeout.
func (n *Notifier) converse(ctx context.Context, config *roster.Mail, use func(*smtp.Client) error) (err error) {
	var password string
	if config.Secret != "" {
		if password, err = n.secret(config.Secret); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, n.opts.Timeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", config.Address())
	if err != nil {
		return explain(ctx, err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	c, err := n.greet(conn, config)
	if err == nil && config.Secret != "" {
		err = signIn(c, conn, config.User, password)
	}
	if err == nil {
		err = use(c)
	}
	if err != nil {
		return explain(ctx, errors.New(mask.New(password).Text(err.Error())))
	}
	_ = c.Quit() // the mail has been taken
	return nil
}

// greet never falls back on plain text: a server that does not offer STARTTLS is an error.
func (n *Notifier) greet(conn net.Conn, config *roster.Mail) (c *smtp.Client, err error) {
	secure := cmp.Or(trust.TLS(config.CA), new(tls.Config))
	secure.ServerName = config.Host
	switch config.TLS {
	case roster.MailPlain:
		c = smtp.NewClient(conn)
	case roster.MailTLS:
		c = smtp.NewClient(tls.Client(conn, secure))
	default:
		if c, err = smtp.NewClientStartTLS(conn, secure); err != nil {
			return nil, err
		}
	}
	name := "localhost"
	if u, err := url.Parse(n.opts.PublicURL); err == nil && u.Hostname() != "" && net.ParseIP(u.Hostname()) == nil {
		name = u.Hostname()
	}
	if err := c.Hello(name); err != nil {
		return nil, err
	}
	return c, nil
}

func signIn(c *smtp.Client, conn net.Conn, user, password string) error {
	_, encrypted := c.TLSConnectionState()
	switch peer, _, _ := net.SplitHostPort(conn.RemoteAddr().String()); {
	case !encrypted && !roster.IsLoopback(peer): // whatever its name promised
		return errors.New("the password would travel unencrypted")
	case c.SupportsAuth(sasl.Plain):
		return c.Auth(sasl.NewPlainClient("", user, password))
	case c.SupportsAuth(sasl.Login):
		return c.Auth(sasl.NewLoginClient(user, password))
	default:
		return errors.New("the server offers neither AUTH PLAIN nor AUTH LOGIN")
	}
}
