package main

import (
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"

	"github.com/spf13/pflag"
	_ "golang.org/x/crypto/x509roots/fallback" // for a host without root certificates, such as the image
)

// logFlags are those of the commands that keep running.
type logFlags struct {
	asJSON bool
	level  slog.Level
}

func (l *logFlags) add(f *pflag.FlagSet) {
	f.Func("log-format", "the log's `format`: text (the default) or json", func(text string) error {
		if l.asJSON = strings.EqualFold(text, "json"); !l.asJSON && !strings.EqualFold(text, "text") {
			return errors.New("give text or json")
		}
		return nil
	})
	f.Func("log-level", "log from this `level` up: debug, info (the default), warn or error", func(text string) error {
		if l.level.UnmarshalText([]byte(text)) != nil {
			return errors.New("give debug, info, warn or error")
		}
		return nil
	})
}

// open returns the log, and sends there whatever libraries write to the standard one.
func (l *logFlags) open(w io.Writer) *slog.Logger {
	opts := &slog.HandlerOptions{Level: l.level}
	log := slog.New(slog.NewTextHandler(w, opts))
	if l.asJSON {
		log = slog.New(slog.NewJSONHandler(w, opts))
	}
	slog.SetLogLoggerLevel(slog.LevelWarn)
	slog.SetDefault(log)
	return log
}

// tellSystemd reports a state, if the process is a service that is expected to.
func tellSystemd(log *slog.Logger, state string) {
	socket := os.Getenv("NOTIFY_SOCKET")
	if socket == "" {
		return
	}
	conn, err := net.Dial("unixgram", socket)
	if err == nil {
		defer conn.Close()
		_, err = io.WriteString(conn, state)
	}
	if err != nil {
		log.Warn("systemd could not be told", "state", state, "error", err)
	}
}
