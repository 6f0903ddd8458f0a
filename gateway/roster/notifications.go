package roster

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/mail"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// KindNotifications is the kind of a [Change] to the notifications section.
const KindNotifications = "notifications"

// Notifications says where word is sent of what needs a person.
type Notifications struct {
	Mail          *Mail     `json:"mail,omitzero"`
	Webhooks      []Webhook `json:"webhooks,omitempty"`
	BudgetPercent int       `json:"budget_percent,omitzero"` // spent, at which a budget is low; 0 means the default
}

// Mail is the SMTP server through which people are told.
type Mail struct {
	Host   string   `json:"host"`
	Port   int      `json:"port,omitzero"`              // 0 means the usual one for TLS
	TLS    string   `json:"tls,omitempty" file:"lower"` // empty means starttls
	CA     string   `json:"ca,omitempty"`               // PEM certificates to trust beside the system's
	From   string   `json:"from"`
	User   string   `json:"user,omitempty"`
	Secret string   `json:"secret,omitempty"`
	Kinds  []string `json:"kinds,omitempty" file:"lower"` // none means all
}

// The ways in which a connection to a mail server is protected.
const (
	MailStartTLS = "starttls"
	MailTLS      = "tls"
	MailPlain    = "none"
)

// Address returns the server's host and port.
func (m *Mail) Address() string {
	usual := map[string]int{MailTLS: 465, MailPlain: 25}
	return net.JoinHostPort(m.Host, strconv.Itoa(cmp.Or(m.Port, usual[m.TLS], 587)))
}

// Webhook is a program that is told.
type Webhook struct {
	ID     string   `json:"id"`
	URL    string   `json:"url"`
	Secret string   `json:"secret"` // the key with which requests are signed
	CA     string   `json:"ca,omitempty"`
	Kinds  []string `json:"kinds,omitempty" file:"lower"` // none means all
}

// The kinds of notice.
const (
	NoticeNeedsYou      = "needs_you"
	NoticeBudgetLow     = "budget_low"
	NoticeTokenExpiring = "token_expiring"
	NoticeToolsChanged  = "tools_changed"
	NoticeReloadFailed  = "reload_failed"
)

var validNotice = oneOf(NoticeNeedsYou, NoticeBudgetLow, NoticeTokenExpiring, NoticeToolsChanged, NoticeReloadFailed)

// IsLoopback reports whether a host is this machine by its spelling alone, whatever the DNS says.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.Unmap().IsLoopback() || strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
}

// IsLow reports whether so much of a budget is spent that people are to be warned. The section may be nil.
func (n *Notifications) IsLow(spent, budget USD) bool {
	percent := cmp.Or(cmp.Or(n, &Notifications{}).BudgetPercent, 80)
	return budget > 0 && float64(spent) >= float64(budget)*float64(percent)/100
}

// People returns everyone on the roster, [Admin] included, in a new slice.
func (s *Snapshot) People() []Person {
	people := make([]Person, 0, len(s.people))
	for _, id := range sortedKeys(s.people) {
		people = append(people, *s.people[id])
	}
	return people
}

// Secrets returns the names of the secrets that the section uses. It may be nil.
func (n *Notifications) Secrets() (names []string) {
	if n == nil {
		return nil
	}
	if n.Mail != nil && n.Mail.Secret != "" {
		names = append(names, n.Mail.Secret)
	}
	for _, w := range n.Webhooks {
		names = append(names, w.Secret)
	}
	return names
}

func (Notifications) key() key { return key{kind: KindNotifications} }

func (n *Notifications) entries(root *position) []located {
	if n == nil {
		return nil
	}
	return []located{{*n, root.find("notifications")}}
}

func (n Notifications) check(at place) {
	if n.Mail != nil {
		n.Mail.check(at.in("mail"))
	}
	for i, w := range n.Webhooks {
		at := at.in("webhooks").item(i)
		w.check(at)
		if w.ID != "" && slices.ContainsFunc(n.Webhooks[:i], func(other Webhook) bool { return other.ID == w.ID }) {
			at.in("id").errorf("%s is declared twice", quote(w.ID))
		}
	}
	if n.BudgetPercent < 0 || n.BudgetPercent > 100 {
		at.in("budget_percent").errorf("%d is not between 1 and 100", n.BudgetPercent)
	}
}

func (m *Mail) check(at place) {
	at.in("host").must(m.Host, validMailHost)
	if m.Port < 0 || m.Port > 65535 {
		at.in("port").errorf("%d is not a port", m.Port)
	}
	at.in("tls").ifSet(m.TLS, oneOf(MailStartTLS, MailTLS, MailPlain))
	at.in("ca").ifSet(m.CA, validCertificates)
	at.in("from").must(m.From, validSender)
	at.in("secret").ifSet(m.Secret, validID)
	each(at.in("kinds"), m.Kinds, validNotice)
	switch {
	case (m.User == "") != (m.Secret == ""):
		at.errorf("give a user and a secret, or neither")
	case m.Secret != "" && m.TLS == MailPlain && !IsLoopback(m.Host):
		at.in("tls").errorf("the password would travel unencrypted; use %s or %s", MailStartTLS, MailTLS)
	}
}

func (w Webhook) check(at place) {
	at.in("id").must(w.ID, validID)
	at.in("url").must(w.URL, validURL)
	at.in("secret").must(w.Secret, validID)
	at.in("ca").ifSet(w.CA, validCertificates)
	each(at.in("kinds"), w.Kinds, validNotice)
}

// validMailHost never repeats the value, which may be a URL with a password.
func validMailHost(s string) error {
	if _, err := NormalHost(s); err != nil {
		return errors.New("expected a host alone, such as smtp.example.com; the port has a key of its own")
	}
	return nil
}

func validSender(s string) error {
	if _, err := mail.ParseAddress(s); err != nil {
		return fmt.Errorf("%s is not an address, such as Remit <remit@example.com>", quote(s))
	}
	return nil
}
