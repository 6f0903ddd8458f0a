package frame

import (
	"cmp"
	"fmt"
	"html/template"
	"net/url"
	"strconv"
	"strings"
	"time"

	"remit/gateway/plain"
	"remit/gateway/roster"
)

func funcs(now func() time.Time) template.FuncMap {
	return template.FuncMap{
		// What an agent, a tool or Polarion wrote, with nothing hidden.
		"text":     Text,       // keeps its lines
		"line":     Line,       // within a sentence, a cell or a heading
		"plain":    plain.Line, // for an attribute, an option or the title
		"markdown": Markdown,
		"json":     JSON,  // raw JSON, indented
		"code":     Code,  // code SOURCE LINE: numbered, with that line marked, or 0
		"diff":     Diff,  // diff OLD NEW: by lines
		"patch":    Patch, // a unified diff
		"shorten":  func(limit int, s string) string { return plain.Shorten(s, limit) },

		"when":     func(t time.Time) template.HTML { return timeTag(t, t.UTC().Format("2 Jan 2006, 15:04 UTC")) },
		"date":     func(t time.Time) template.HTML { return timeTag(t, t.UTC().Format("2 Jan 2006")) },
		"ago":      func(t time.Time) template.HTML { return timeTag(t, relative(now().Sub(t))) }, // or "in 3 days"
		"duration": Duration,
		"micros":   func(n int64) string { return Duration(time.Duration(n) * time.Microsecond) },
		"usd":      USD,
		"number":   func(n any) string { return grouped(fmt.Sprint(n)) }, // of any integer type
		"count":    plain.Count,                                          // count 2 "rule"
		"digest":   func(s string) string { s = strings.TrimPrefix(s, "sha256:"); return s[:min(len(s), 12)] },

		"badge":   func(status any) template.HTML { return Badge(fmt.Sprint(status)) }, // a status of any string type
		"meter":   meter,                                                               // meter SPENT BUDGET
		"avatar":  avatar,
		"icon":    icon,
		"join":    func(separator string, parts []string) string { return strings.Join(parts, separator) },
		"address": Address,        // address "/ledger" "rule" .Rule
		"segment": url.PathEscape, // an id that may have a slash, as one part of a path
		"inc":     func(n int) int { return n + 1 },
	}
}

// markup is Sprintf for HTML. It escapes every argument that is not HTML already.
func markup(format string, args ...any) template.HTML {
	for i, arg := range args {
		if _, safe := arg.(template.HTML); !safe {
			args[i] = template.HTMLEscapeString(fmt.Sprint(arg))
		}
	}
	return template.HTML(fmt.Sprintf(format, args...))
}

func timeTag(t time.Time, shown string) template.HTML {
	if t.IsZero() {
		return "–"
	}
	return markup(`<time datetime="%s" title="%s UTC">%s</time>`, t.UTC().Format(time.RFC3339), t.UTC().Format(time.DateTime), shown)
}

func relative(past time.Duration) string {
	const day = 24 * time.Hour
	var amount string
	switch d := past.Abs(); {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		amount = fmt.Sprintf("%d min", d/time.Minute)
	case d < 2*day:
		amount = plain.Count(int(d/time.Hour), "hour")
	default:
		amount = plain.Count(int(d/day), "day")
	}
	if past < 0 {
		return "in " + amount
	}
	return amount + " ago"
}

// Duration writes d as precisely as a person cares about.
func Duration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return "<1 ms"
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%d min %d s", d/time.Minute, d%time.Minute/time.Second)
	default:
		return fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute)
	}
}

// USD writes an amount in dollars and cents, or in full if it is less than a cent.
func USD(amount roster.USD) string {
	const cent = roster.Dollar / 100
	switch {
	case amount < 0:
		return "−" + USD(max(-amount, 0))
	case amount > 0 && amount < cent:
		return "$" + amount.String()
	}
	cents := int64(amount/cent + amount%cent*2/cent)
	return fmt.Sprintf("$%s.%02d", grouped(strconv.FormatInt(cents/100, 10)), cents%100)
}

func grouped(digits string) string {
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func meter(spent, budget roster.USD) template.HTML {
	share := 0.0
	if budget > 0 {
		share = min(float64(spent)/float64(budget), 1)
	}
	return markup(`<meter value="%s" low="0.8" high="0.97" optimum="0" aria-label="%s of %s spent"></meter>`, fmt.Sprintf("%.3f", share), USD(spent), USD(budget))
}

func avatar(name string) template.HTML {
	hue := 0
	for _, r := range name {
		hue = (hue*31 + int(r)) % 9973
	}
	return markup(`<span class="avatar hue-%s" data-initial="%s" aria-hidden="true"></span>`, strconv.Itoa(hue%6), strings.TrimSuffix(plain.Shorten(capital(name), 1), "…"))
}

var (
	tones = map[string]string{
		"active": "good", "accepted": "good", "allow": "good", "approved": "good", "done": "good", "ok": "good", "read": "good", "runs": "good", "up": "good", "verified": "good",
		"running": "info", "new": "info", "waiting_subtasks": "info", "depends": "info",
		"approve": "warn", "awaiting_approval": "warn", "changed": "warn", "held": "warn", "hold": "warn", "paused": "warn", "pending": "warn",
		"proposed": "warn", "stale": "warn", "unknown": "warn", "waiting_changes": "warn", "waiting_input": "warn",
		"block": "bad", "denied": "bad", "down": "bad", "failed": "bad", "lost": "bad", "missing": "bad", "refuse": "bad", "refused": "bad", "rejected": "bad", "vanished": "bad",
	}
	labels = map[string]string{
		"allow": "Allowed", "hold": "Held", "refuse": "Refused", "ok": "OK", "approve": "Ask first", "block": "Blocked", "depends": "Depends on the target",
		"waiting_input": "Needs an answer", "waiting_changes": "Changes held", "waiting_subtasks": "Waiting for a teammate", "awaiting_approval": "Ready for review",
	}
)

// Badge shows a status, an effect or an outcome in words and in colour.
func Badge(status string) template.HTML {
	return markup(`<span class="badge %s">%s</span>`, tones[status], cmp.Or(labels[status], capital(strings.ReplaceAll(status, "_", " "))))
}
